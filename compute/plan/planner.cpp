#include "compute/plan/planner.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compute/plan/constant_folding.h"
#include "compute/plan/epilogues.h"
#include "compute/plan/fusion.h"
#include "compute/plan/gpu_forms.h"
#include "compute/plan/loops.h"
#include "compute/plan/quantized_products.h"
#include "compute/plan/row_fusion.h"
#include "core/primitives/evaluate.h"

namespace sw::plan {
namespace {

using prim::Definition;
using prim::ValueId;

/// Instructions that cost less to run a few times than their result costs to store and load.
constexpr int longestRepeatedTerm = 8;

/// Whether it has a window along the axis on which its operand is contiguous. Its taps then stay cheap to load only
/// while that axis is left as it is.
bool slidesAlongRows(const Expression& expression) {
    if (!expression.reduction) return false;
    const Dims& taps = expression.reduction->dims;
    return std::ranges::any_of(expression.reduction->term, [&](const Instruction& each) {
        for (size_t k = 0; each.load.buffer != noBuffer && k < taps.size(); ++k)
            if (taps[k] > 1 && each.load.address.strides[expression.dims.size() + k] == 1) return true;
        return false;
    });
}

/// Whether a reduction should be guarded rather than stored: it also runs, for nothing, under the padding.
bool isWorthPadding(const Expression& reduced, const Dims& paddedDims) {
    return !slidesAlongRows(reduced) && std::ssize(reduced.reduction->term) <= 2 * longestRepeatedTerm &&
           elementCount(paddedDims) / 2 <= elementCount(reduced.dims);
}

/// A wide sliding window costs less as one window after another, though that stores what lies between them.
std::optional<size_t> axisToTakeFirst(const prim::Window& window, const Dims& dims) {
    // A minimum or maximum takes three instructions, since it keeps NaN.
    const double leastOverlap = window.reducer == Reducer::Sum ? 49 : 25;
    const auto slides = [&](int axis) { return window.axes[axis].count > 1 && dims[axis] > 1; };
    std::vector<int> axes = allAxes(dims.size());
    std::erase_if(axes, std::not_fn(slides));
    return axes.size() > 1 && overlapOf(window, dims) >= leastOverlap ? std::optional<size_t>(axes.back())
                                                                      : std::nullopt;
}

/// A convolution reads zeros outside its data anyway, so it takes over a pad of zeros around the spatial axes.
std::optional<Expression> withoutPadding(Expression data, prim::Conv& conv) {
    const Load load = data.program.front().load;
    if (conv.transposed || data.program.size() > 1 || load.guards.empty() || load.fill.real() != conv.zeroPoints.data)
        return std::nullopt;
    const size_t rank = data.dims.size();
    Dims starts(rank);
    Dims ends = data.dims;
    for (const auto& [position, limit] : load.guards) {
        const auto axis = std::ranges::find(position.strides, 1) - position.strides.begin();
        if (axis < 2 || axis == std::ssize(starts) || std::ranges::count(position.strides, 0) + 1 != std::ssize(starts))
            return std::nullopt;
        starts[axis] = std::max(starts[axis], -position.offset);
        ends[axis] = std::min(ends[axis], limit - position.offset);
        if (starts[axis] >= ends[axis]) return std::nullopt;
    }
    for (size_t axis = 2; axis < rank; ++axis) {
        conv.axes[axis - 2].before += starts[axis];
        ends[axis] -= starts[axis];
    }
    data.slice({starts, Dims(rank, 1)}, ends);
    return data;
}

bool liesAs(const Expression& expression, const Dims& strides) {
    const Load* load = expression.plainLoad();
    for (size_t axis = 0; load && axis < strides.size(); ++axis) {
        if (expression.dims[axis] > 1 && load->address.strides[axis] != strides[axis]) return false;
    }
    return load != nullptr;
}

/// Calls `store` on a product's operand, without the cast if that only widens float16, which products read themselves.
template <typename Store>
Strided unwidened(Expression& operand, Store store) {
    const Instruction first = operand.program.front();
    if (operand.program.size() != 2 || !isWidenedLoad(operand.program) || first.dtype != DType::Float16 ||
        operand.dtype() != DType::Float32 || !first.load.guards.empty())
        return store(operand);
    const Instruction cast = operand.program.back();
    operand.program.pop_back();
    Strided stored = store(operand);
    operand.program.push_back(cast);
    return stored;
}

/// Walks the program forwards, holding each value as an expression until something needs it in memory.
class Planner {
public:
    Planner(const prim::Program& program, Runs runs, Processor processor)
        : program_(program),
          processor_(processor),
          values_(program.values.size()),
          isOutput_(program.values.size()),
          plan_{.runs = runs} {}

    Planned run() {
        const std::vector<bool> stored = chooseStoredValues(program_, plan_.runs);
        const std::vector<bool> needed = prim::neededBy(program_, program_.outputs);
        std::vector<ValueId> lastReader(values_.size());
        for (ValueId output : program_.outputs) isOutput_[output] = true;
        for (ValueId id = 0; id < std::ssize(values_); ++id) {
            for (ValueId operand : program_.values[id].operands) lastReader[operand] = id;
        }

        std::vector<BufferId> bufferOf(values_.size(), noBuffer);
        for (ValueId id = 0; id < std::ssize(values_); ++id) {
            const Definition& definition = program_.values[id];
            if (!needed[id] && !std::holds_alternative<prim::Input>(definition.primitive)) continue;
            Expression& value = values_[id];
            value =
                std::visit([&](const auto& primitive) { return express(primitive, definition); }, definition.primitive);
            if (!definition.operands.empty() && !value.plainLoad()) value.addOrigins({definition.origin});
            if (isOutput_[id]) {
                bufferOf[id] = storeWhole(value, definition.origin);
            } else if (stored[id]) {
                ensureStored(value);
            }
            for (ValueId operand : definition.operands) {
                if (lastReader[operand] == id) values_[operand] = {};
            }
        }
        return finish(bufferOf);
    }

private:
    Planned finish(const std::vector<BufferId>& bufferOf) {
        Planned planned;
        std::vector<bool> wanted(plan_.buffers.size());
        for (ValueId output : program_.outputs) {
            planned.results.push_back(bufferOf[output]);
            wanted[bufferOf[output]] = true;
        }
        for (const Step& step : plan_.steps) {
            if (wanted[step.result]) plan_.outputs.push_back(step.result);
        }
        fuseRows(plan_, processor_);
        splitLongReductions(plan_);
        attachEpilogues(plan_);
        planned.plan = std::move(plan_);
        return planned;
    }

    Expression& operand(const Definition& definition, size_t index) { return values_[definition.operands[index]]; }

    BufferId addBuffer(DType dtype, const Dims& dims, std::optional<Tensor> constant = {}) {
        plan_.buffers.push_back({dtype, elementCount(dims), std::move(constant)});
        return static_cast<BufferId>(plan_.buffers.size()) - 1;
    }

    /// Adds a step, and turns the expression into a load of its result.
    void store(Expression& expression, const AxisOrder& order) {
        const BufferId buffer = addBuffer(expression.dtype(), expression.dims);
        const Dims strides = denseStrides(expression.dims, order);
        plan_.steps.push_back({buffer, {makeLoops(expression, {0, strides})}, expression.origins});
        expression = Expression::load(buffer, expression.dtype(), expression.dims, strides);
    }

    void ensureStored(Expression& expression) {
        if (!expression.plainLoad()) store(expression, naturalOrder(expression));
    }

    Strided storeAs(Expression& expression, const AxisOrder& order, prim::Origin origin) {
        const Dims strides = denseStrides(expression.dims, order);
        if (!liesAs(expression, strides)) {
            expression.addOrigins({origin});
            store(expression, order);
        }
        const Load& load = *expression.plainLoad();
        return {load.buffer, expression.dims, {load.address.offset, strides}, expression.dtype()};
    }

    /// Row-major, in a buffer that holds nothing else.
    BufferId storeWhole(Expression& expression, prim::Origin origin) {
        const Load* load = expression.plainLoad();
        if (elementCount(expression.dims) == 0) return load->buffer;
        if (const Instruction& last = expression.program.back();
            last.kind == Instruction::Kind::Literal && elementCount(expression.dims) == 1) {
            return addBuffer(last.dtype, {}, Tensor::filled(last.dtype, {}, last.literal));
        }
        const AxisOrder order = allAxes(expression.dims.size());
        if (load && plan_.buffers[load->buffer].count != elementCount(expression.dims)) {
            expression.addOrigins({origin});
            store(expression, order);
        }
        return storeAs(expression, order, origin).buffer;
    }

    /// In place if its rows or its columns are contiguous.
    Strided storeAsMatrices(Expression& expression, prim::Origin origin) {
        const size_t rank = expression.dims.size();
        if (const Load* load = expression.plainLoad()) {
            Affine address = load->address;
            const int64_t rows = expression.dims[rank - 2];
            const int64_t columns = expression.dims[rank - 1];
            int64_t& rowStride = address.strides[rank - 2];
            int64_t& columnStride = address.strides[rank - 1];
            if (columns == 1) columnStride = 1;
            if (rows == 1) rowStride = columnStride == 1 ? columns : 1;
            const bool usable = (columnStride == 1 && rowStride >= columns) || (rowStride == 1 && columnStride >= rows);
            if (usable && std::ranges::min(address.strides) >= 0)
                return {load->buffer, expression.dims, address, expression.dtype()};
        }
        return storeAs(expression, allAxes(rank), origin);
    }

    /// In place if it is a view with no negative stride, and with a stride of 1 along `contiguous` if that is an axis.
    Strided storeAsOperand(Expression& expression, std::optional<int> contiguous, const AxisOrder& order,
                           prim::Origin origin) {
        const Load* load = expression.plainLoad();
        const bool usable =
            load && std::ranges::min(load->address.strides) >= 0 &&
            (!contiguous || expression.dims[*contiguous] == 1 || load->address.strides[*contiguous] == 1);
        return usable ? Strided{load->buffer, expression.dims, load->address, expression.dtype()}
                      : storeAs(expression, order, origin);
    }

    /// Packed, bytes have their channels contiguous, and floats either those or their filters.
    Strided storeAsFilters(Expression& weights, bool transposed, prim::Origin origin) {
        AxisOrder order = allAxes(weights.dims.size());
        if (processor_ == Processor::Cpu) return storeAsOperand(weights, {}, order, origin);
        const int channels = transposed ? 0 : 1;
        const int filters = 1 - channels;
        const Load* load = weights.plainLoad();
        if (!isFloat(weights.dtype()) || (load && weights.dims[channels] > 1 && load->address.strides[channels] == 1))
            return storeAsOperand(weights, channels, channelsLastOrder(order.size()), origin);
        order.erase(order.begin(), order.begin() + 2);
        order.insert(order.end(), {channels, filters});
        return storeAsOperand(weights, filters, order, origin);
    }

    /// Whether overlapping windows should each compute it anew. Maps of a product do better as its epilogue.
    bool isWorthRepeating(const Expression& expression) const {
        if (isWidenedLoad(expression.program)) return true;
        const auto isQuick = [&](const Instruction& each) {
            if (each.kind == Instruction::Kind::Apply) return traitsOf(each.op).cost == 1;
            return each.dtype == DType::Float32 && each.load.guards.empty() && !products_.contains(each.load.buffer);
        };
        // With a few channels innermost, each tap would have to be gathered for every operand.
        constexpr int64_t shortestRun = 16;
        return std::ssize(expression.program) <= longestRepeatedTerm &&
               std::ranges::all_of(expression.program, isQuick) &&
               expression.dims[naturalOrder(expression).back()] >= shortestRun;
    }

    /// Such maps cost a product less than they would a reduction, which runs them on a few elements at a time.
    bool isLongEpilogue(const Expression& expression) const {
        return std::ssize(expression.program) > longestRepeatedTerm &&
               std::ranges::any_of(expression.program,
                                   [&](const Instruction& each) { return products_.contains(each.load.buffer); });
    }

    Strided addResult(const Definition& definition, const AxisOrder& order) {
        return {addBuffer(definition.dtype, definition.dims),
                definition.dims,
                {0, denseStrides(definition.dims, order)},
                definition.dtype};
    }

    Expression addStep(const Strided& result, std::vector<Kernel> kernels, std::vector<prim::Origin> origins) {
        plan_.steps.push_back({result.buffer, std::move(kernels), std::move(origins)});
        return Expression::load(result.buffer, plan_.buffers[result.buffer].dtype, result.dims, result.address.strides);
    }

    Expression express(const prim::Input&, const Definition& definition) {
        plan_.inputs.push_back(addBuffer(definition.dtype, definition.dims));
        return Expression::load(plan_.inputs.back(), definition.dtype, definition.dims,
                                rowMajorStrides(definition.dims));
    }

    Expression express(const prim::Constant& constant, const Definition& definition) {
        const Tensor& tensor = constant.tensor;
        if (tensor.count() == 1) return Expression::literal(definition.dtype, definition.dims, tensor.at(0));
        return Expression::load(addBuffer(definition.dtype, definition.dims, tensor), definition.dtype, definition.dims,
                                rowMajorStrides(definition.dims));
    }

    static Expression express(const prim::Iota&, const Definition& definition) {
        return Expression::load(noBuffer, definition.dtype, definition.dims, {1});
    }

    Expression express(const prim::Reshape&, const Definition& definition) {
        Expression result = operand(definition, 0);
        if (result.reshape(definition.dims)) return result;
        const AxisOrder order = isOutput_[&definition - program_.values.data()]
                                    ? allAxes(result.dims.size())
                                    : orderForReshape(result, definition.dims);
        storeAs(operand(definition, 0), order, definition.origin);
        result = operand(definition, 0);
        result.reshape(definition.dims);
        return result;
    }

    Expression express(const prim::Transpose& transpose, const Definition& definition) {
        if (slidesAlongRows(operand(definition, 0))) ensureStored(operand(definition, 0));
        Expression result = operand(definition, 0);
        result.transpose(transpose.axes);
        return result;
    }

    Expression express(const prim::Slice& slice, const Definition& definition) {
        Expression result = operand(definition, 0);
        result.slice(slice, definition.dims);
        return result;
    }

    Expression express(const prim::Map& map, const Definition& definition) {
        std::vector<const Expression*> operands;
        for (ValueId id : definition.operands) operands.push_back(&values_[id]);
        for (;;) {
            if (auto result = combine(operands, {.dtype = definition.dtype, .op = map.op})) return std::move(*result);
            const auto cost = [&](ValueId id) {
                return std::tuple(values_[id].reduction.has_value(), values_[id].program.size());
            };
            ensureStored(values_[std::ranges::max(definition.operands, {}, cost)]);
        }
    }

    Expression express(const prim::Pad& pad, const Definition& definition) {
        Expression& data = operand(definition, 0);
        if (!data.isWithinLimits() || (data.reduction && !isWorthPadding(data, definition.dims))) ensureStored(data);
        Expression result = data;
        result.pad(pad, definition.dims);
        return result;
    }

    Expression express(prim::Window window, const Definition& definition) {
        Expression& data = operand(definition, 0);
        const bool repeatsWork = overlapOf(window, definition.dims) > 1 && !isWorthRepeating(data);
        if (data.reduction || !data.isWithinLimits() || repeatsWork || isLongEpilogue(data)) ensureStored(data);
        Expression result = data;
        if (const std::optional<size_t> axis = axisToTakeFirst(window, definition.dims)) {
            prim::Window first{window.reducer, std::vector<prim::Taps>(window.axes.size())};
            Dims dims = result.dims;
            dims[*axis] = definition.dims[*axis];
            std::swap(first.axes[*axis], window.axes[*axis]);
            result.window(first, dims);
            result.addOrigins({definition.origin});
            ensureStored(result);
        }
        result.window(window, definition.dims);
        return result;
    }

    Expression express(const prim::Gather& gather, const Definition& definition) {
        ensureStored(operand(definition, 0));
        if (operand(definition, 1).program.size() > 1 || operand(definition, 1).reduction) {
            ensureStored(operand(definition, 1));
        }
        Expression indices = operand(definition, 1);
        indices.forEachAffine([&](Affine& affine) {
            const int64_t stride = affine.strides[0];
            affine.strides.assign(definition.dims.size(), 0);
            affine.strides[gather.axis] = stride;
        });
        indices.dims = definition.dims;
        Instruction pick = operand(definition, 0).program[0];
        pick.load.indexStride = std::exchange(pick.load.address.strides[gather.axis], 0);
        return *combine({&indices}, pick);
    }

    Expression express(const prim::Concat& concat, const Definition& definition) {
        const Strided result = addResult(definition, naturalOrder(operand(definition, 0)));
        Affine address = result.address;
        Expression all{.origins = {definition.origin}};
        std::vector<Kernel> kernels;
        for (ValueId part : definition.operands) {
            kernels.emplace_back(makeLoops(values_[part], address));
            address.offset += values_[part].dims[concat.axis] * address.strides[concat.axis];
            all.addOrigins(values_[part].origins);
        }
        return addStep(result, std::move(kernels), all.origins);
    }

    Expression express(prim::Conv conv, const Definition& definition) {
        const size_t rank = definition.dims.size();
        std::optional<Expression> unpadded = withoutPadding(operand(definition, 0), conv);
        Expression& data = unpadded ? *unpadded : operand(definition, 0);
        const auto operandOf = [&](Expression& expression, auto store) {
            return conv.groups > 1 ? store(expression) : unwidened(expression, store);
        };
        const auto asData = [&](Expression& each) {
            return storeAsOperand(each, 1, channelsLastOrder(rank), definition.origin);
        };
        const auto asFilters = [&](Expression& each) {
            return storeAsFilters(each, conv.transposed, definition.origin);
        };
        ConvKernel kernel{conv, operandOf(data, asData), operandOf(operand(definition, 1), asFilters)};
        if (definition.operands.size() > 2) kernel.bias = storeAs(operand(definition, 2), {0}, definition.origin);
        kernel.result = addResult(definition, channelsLastOrder(rank));
        products_.insert(kernel.result.buffer);
        return addStep(kernel.result, {kernel}, {definition.origin});
    }

    Expression express(const prim::MatMul& product, const Definition& definition) {
        const auto asMatrices = [&](Expression& each) { return storeAsMatrices(each, definition.origin); };
        if (processor_ == Processor::Gpu && !isFloat(definition.dtype) && definition.dims.size() == 2)
            storeAs(operand(definition, 1), {1, 0}, definition.origin);
        MatMulKernel kernel{.a = unwidened(operand(definition, 0), asMatrices),
                            .b = unwidened(operand(definition, 1), asMatrices),
                            .zeroPoints = product.zeroPoints,
                            .scaleBlock = product.scaleBlock,
                            .spansFourBits = product.spansFourBits};
        if (product.scaleBlock > 0) kernel.scales = storeAs(operand(definition, 2), {0, 1}, definition.origin);
        kernel.result = addResult(definition, allAxes(definition.dims.size()));
        products_.insert(kernel.result.buffer);
        return addStep(kernel.result, {kernel}, {definition.origin});
    }

    Expression express(const prim::Sequential& sequential, const Definition& definition) {
        SequentialKernel kernel{sequential, {}, definition.dims};
        for (ValueId id : definition.operands)
            kernel.operands.push_back(storeAs(values_[id], allAxes(values_[id].dims.size()), definition.origin));
        return addStep(addResult(definition, allAxes(definition.dims.size())), {kernel}, {definition.origin});
    }

    const prim::Program& program_;
    Processor processor_;
    std::vector<Expression> values_;
    std::vector<bool> isOutput_;
    std::set<BufferId> products_;
    Plan plan_;
};

}  // namespace

Planned makePlan(prim::Program program, Runs runs, Processor processor) {
    readQuantizedOperands(program, processor);
    if (processor == Processor::Gpu) rewriteForGpu(program);
    foldConstants(program);
    return Planner(program, runs, processor).run();
}

}  // namespace sw::plan
