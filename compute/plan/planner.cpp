#include "compute/plan/planner.h"

#include <algorithm>
#include <utility>

#include "compute/plan/folding.h"
#include "compute/plan/fusion.h"
#include "compute/plan/loops.h"
#include "core/primitives/evaluate.h"

namespace sw::plan {
namespace {

using prim::Definition;
using prim::ValueId;

bool liesAs(const Expression& expression, const Dims& strides) {
    const Load* load = expression.plainLoad();
    for (size_t axis = 0; load && axis < strides.size(); ++axis) {
        if (expression.dims[axis] > 1 && load->address.strides[axis] != strides[axis]) return false;
    }
    return load != nullptr;
}

/// Walks the program forwards, holding each value as an expression until something needs it in memory.
class Planner {
public:
    explicit Planner(const prim::Program& program) : program_(program), values_(program.values.size()) {}

    Planned run() {
        const std::vector<bool> stored = chooseStoredValues(program_);
        const std::vector<bool> needed = prim::neededBy(program_, program_.outputs);
        std::vector<bool> isOutput(values_.size());
        std::vector<ValueId> lastReader(values_.size());
        for (ValueId output : program_.outputs) isOutput[output] = true;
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
            if (isOutput[id]) {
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
        planned.plan = std::move(plan_);
        return planned;
    }

    Expression& operand(const Definition& definition, size_t index) { return values_[definition.operands[index]]; }

    BufferId addBuffer(DType dtype, const Dims& dims, std::optional<Tensor> constant = {}) {
        plan_.buffers.push_back({dtype, elementCount(dims), std::move(constant)});
        return static_cast<BufferId>(plan_.buffers.size()) - 1;
    }

    /// May first add steps for partial results.
    LoopKernel loopsFor(const Expression& expression, Affine address) {
        LoopKernel kernel = makeLoops(expression, std::move(address));
        while (kernel.reduction && elementCount(kernel.reduction->dims) > maxReduction) {
            Expression partial = splitReduction(kernel, static_cast<BufferId>(plan_.buffers.size()));
            partial.origins = expression.origins;
            store(partial, rowMajorOrder(partial.dims.size()));
        }
        return kernel;
    }

    /// Adds a step, and turns the expression into a load of its result.
    void store(Expression& expression, const AxisOrder& order) {
        const BufferId buffer = addBuffer(expression.dtype(), expression.dims);
        const Dims strides = denseStrides(expression.dims, order);
        LoopKernel kernel = loopsFor(expression, {0, strides});
        plan_.steps.push_back({buffer, {std::move(kernel)}, expression.origins});
        expression = Expression::load(buffer, expression.dtype(), expression.dims, strides);
    }

    void ensureStored(Expression& expression) {
        if (!expression.plainLoad()) store(expression, naturalOrder(expression));
    }

    Strided storeAs(Expression& expression, const AxisOrder& order, Slot origin) {
        const Dims strides = denseStrides(expression.dims, order);
        if (!liesAs(expression, strides)) {
            expression.addOrigins({origin});
            store(expression, order);
        }
        const Load& load = *expression.plainLoad();
        return {load.buffer, expression.dims, {load.address.offset, strides}};
    }

    /// Row-major, in a buffer that holds nothing else.
    BufferId storeWhole(Expression& expression, Slot origin) {
        const Load* load = expression.plainLoad();
        if (elementCount(expression.dims) == 0) return load->buffer;
        if (const Instruction& last = expression.program.back();
            last.kind == Instruction::Kind::Literal && elementCount(expression.dims) == 1) {
            return addBuffer(last.dtype, {}, Tensor::filled(last.dtype, {}, last.literal));
        }
        const AxisOrder order = rowMajorOrder(expression.dims.size());
        if (load && plan_.buffers[load->buffer].count != elementCount(expression.dims)) {
            expression.addOrigins({origin});
            store(expression, order);
        }
        return storeAs(expression, order, origin).buffer;
    }

    /// In place if its rows or its columns are contiguous.
    Strided storeAsMatrices(Expression& expression, Slot origin) {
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
            if (usable && std::ranges::min(address.strides) >= 0) return {load->buffer, expression.dims, address};
        }
        return storeAs(expression, rowMajorOrder(rank), origin);
    }

    Strided addResult(const Definition& definition, const AxisOrder& order) {
        return {
            addBuffer(definition.dtype, definition.dims), definition.dims, {0, denseStrides(definition.dims, order)}};
    }

    Expression addStep(const Strided& result, std::vector<Kernel> kernels, std::vector<Slot> origins) {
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
        storeAs(operand(definition, 0), rowMajorOrder(result.dims.size()), definition.origin);
        result = operand(definition, 0);
        result.reshape(definition.dims);
        return result;
    }

    Expression express(const prim::Transpose& transpose, const Definition& definition) {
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
        if (data.reduction || !data.isWithinLimits()) ensureStored(data);
        Expression result = data;
        result.pad(pad, definition.dims);
        return result;
    }

    Expression express(const prim::Window& window, const Definition& definition) {
        Expression& data = operand(definition, 0);
        if (data.reduction || !data.isWithinLimits()) ensureStored(data);
        Expression result = data;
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
            kernels.emplace_back(loopsFor(values_[part], address));
            address.offset += values_[part].dims[concat.axis] * address.strides[concat.axis];
            all.addOrigins(values_[part].origins);
        }
        return addStep(result, std::move(kernels), all.origins);
    }

    Expression express(const prim::Conv& conv, const Definition& definition) {
        const size_t rank = definition.dims.size();
        ConvKernel kernel{conv, storeAs(operand(definition, 0), channelsLastOrder(rank), definition.origin),
                          storeAs(operand(definition, 1), rowMajorOrder(rank), definition.origin)};
        if (definition.operands.size() > 2) kernel.bias = storeAs(operand(definition, 2), {0}, definition.origin);
        kernel.result = addResult(definition, channelsLastOrder(rank));
        return addStep(kernel.result, {kernel}, {definition.origin});
    }

    Expression express(const prim::MatMul&, const Definition& definition) {
        const MatMulKernel kernel{storeAsMatrices(operand(definition, 0), definition.origin),
                                  storeAsMatrices(operand(definition, 1), definition.origin),
                                  addResult(definition, rowMajorOrder(definition.dims.size()))};
        return addStep(kernel.result, {kernel}, {definition.origin});
    }

    const prim::Program& program_;
    std::vector<Expression> values_;
    Plan plan_;
};

}  // namespace

Planned makePlan(prim::Program program) {
    foldConstants(program);
    return Planner(program).run();
}

}  // namespace sw::plan
