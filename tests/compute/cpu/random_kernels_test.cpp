#include <numeric>

#include "tests/compute/cpu/each_target.h"
#include "tests/support/tensors.h"

// Loop kernels with arbitrary strides and guards, many of which no planner would make yet, against their definition.
namespace sw::test {
namespace {

using plan::Instruction;

int64_t valueAt(const plan::Affine& affine, const Dims& index) {
    return std::inner_product(index.begin(), index.end(), affine.strides.begin(), affine.offset);
}

/// Buffer i is input i.
Number interpret(const plan::ScalarProgram& program, const std::vector<Tensor>& inputs, const Dims& index,
                 Number reduced) {
    std::array<Number, 16> values;
    for (size_t i = 0; i < program.size(); ++i) {
        const Instruction& each = program[i];
        const auto argument = [&](int k) { return each.arguments[k] < 0 ? Number() : values[each.arguments[k]]; };
        if (each.kind == Instruction::Kind::Apply) {
            values[i] = applyScalar(each.op, program[each.arguments[0]].dtype, each.dtype, argument(0), argument(1),
                                    argument(2));
        } else if (each.kind != Instruction::Kind::Load) {
            values[i] = each.kind == Instruction::Kind::Literal ? each.literal : reduced;
        } else {
            const int64_t address = valueAt(each.load.address, index) + argument(0).integer() * each.load.indexStride;
            const bool inside = std::ranges::all_of(each.load.guards, [&](const plan::Guard& guard) {
                return valueAt(guard.position, index) >= 0 && valueAt(guard.position, index) < guard.limit;
            });
            if (!inside) {
                values[i] = each.load.fill;
            } else {
                values[i] = each.load.buffer == plan::noBuffer ? address : inputs[each.load.buffer].at(address);
            }
        }
    }
    return values[program.size() - 1];
}

Tensor interpret(const plan::LoopKernel& kernel, const std::vector<Tensor>& inputs) {
    Tensor result(kernel.program.back().dtype, {elementCount(kernel.dims)});
    Dims index(kernel.dims.size(), 0);
    do {
        Number reduced;
        if (const auto& reduction = kernel.reduction) {
            const DType dtype = reduction->term.back().dtype;
            reduced = identityOf(reduction->reducer, dtype);
            Dims tap(reduction->dims.size(), 0);
            Dims both = index;
            both.resize(index.size() + tap.size());
            do {
                std::ranges::copy(tap, both.begin() + std::ssize(index));
                const Number term = interpret(reduction->term, inputs, both, {});
                reduced = applyScalar(combinerOf(reduction->reducer), dtype, dtype, reduced, term);
            } while (nextIndex(tap, reduction->dims));
        }
        result.set(valueAt(kernel.store, index), interpret(kernel.program, inputs, index, reduced));
    } while (nextIndex(index, kernel.dims));
    return result;
}

class KernelMaker {
public:
    explicit KernelMaker(unsigned seed) : random_(seed) {}

    plan::LoopKernel kernel() {
        const bool reduces = chance(2);
        plan::LoopKernel made{.dims = sizes(between(1, 5), reduces ? pick({6, 300, 1500}) : 6000)};
        made.store = {0, chance(4) ? shuffledStrides(made.dims) : rowMajorStrides(made.dims)};
        if (!reduces) {
            made.program = program(made.dims, allDTypes[between(0, allDTypes.size() - 1)]);
            return made;
        }
        const DType dtype = pick({DType::Float32, DType::Float32, DType::Int32, DType::Int64});
        const Dims taps = sizes(between(1, 4), std::min(plan::maxReduction, 12'000 / elementCount(made.dims)));
        Dims all = made.dims;
        all.insert(all.end(), taps.begin(), taps.end());
        const Reducer inexact = isFloat(dtype) ? Reducer::Sum : Reducer::Product;
        made.reduction = {pick({Reducer::Sum, Reducer::Min, Reducer::Max, inexact}), taps, program(all, dtype)};
        made.program.push_back({.kind = Instruction::Kind::Reduced, .dtype = dtype});
        if (chance(2)) apply(made.program, ScalarOp::Sub, dtype, {0, load(made.program, made.dims, dtype), -1});
        return made;
    }

    const std::vector<Tensor>& inputs() const { return inputs_; }

private:
    int64_t between(int64_t least, int64_t most) {
        return least + static_cast<int64_t>(random_() % (most - least + 1));
    }
    bool chance(int64_t oneIn) { return between(1, oneIn) == 1; }
    template <typename T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }

    Dims sizes(int64_t rank, int64_t room) {
        Dims dims;
        for (int64_t axis = 0; axis < rank; ++axis) {
            dims.push_back(between(1, std::min<int64_t>(room, pick({3, 5, 20, 70, 3000}))));
            room /= dims.back();
        }
        std::ranges::shuffle(dims, random_);
        return dims;
    }

    /// Dense, with the axes in any order.
    Dims shuffledStrides(const Dims& dims) {
        Dims order(dims.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random_);
        Dims strides(dims.size());
        int64_t stride = 1;
        for (const int64_t axis : order) strides[axis] = std::exchange(stride, stride * dims[axis]);
        return strides;
    }

    plan::Guard guard(const Dims& dims) {
        plan::Affine position{0, Dims(dims.size(), 0)};
        for (int64_t k = between(1, 2); k > 0; --k)
            position.strides[between(0, dims.size() - 1)] = pick({1, 1, 2, -1, -3});
        const auto [least, greatest] = plan::rangeOf(position, dims);
        position.offset = -least - between(0, 2);
        return {position, std::max<int64_t>(1, greatest - least - between(0, 3))};
    }

    static int apply(plan::ScalarProgram& to, ScalarOp op, DType dtype, std::array<int, 3> arguments) {
        to.push_back({.dtype = dtype, .op = op, .arguments = arguments});
        return static_cast<int>(to.size()) - 1;
    }

    int load(plan::ScalarProgram& to, const Dims& dims, DType dtype, bool mayGather = true) {
        Instruction made{.kind = Instruction::Kind::Load, .dtype = dtype};
        plan::Affine& address = made.load.address;
        address.strides = chance(2) ? shuffledStrides(dims) : rowMajorStrides(dims);
        const int64_t spread = pick({1, 1, 1, 2, 3});
        for (int64_t& stride : address.strides) stride *= chance(4) ? pick({0, 0, 0, 2, -1}) : spread;
        const auto [least, greatest] = plan::rangeOf(address, dims);
        address.offset = -least;
        while (chance(3)) made.load.guards.push_back(guard(dims));
        made.load.fill = Number(between(0, 3)).castTo(dtype);
        if (mayGather && chance(8)) {
            const int choice = load(to, dims, DType::Bool, false);
            made.arguments[0] = apply(to, ScalarOp::Cast, DType::Int32, {choice, -1, -1});
            made.load.indexStride = between(1, 9);
        }
        if (dtype != DType::Int32 || !chance(4)) {
            made.load.buffer = static_cast<plan::BufferId>(inputs_.size());
            inputs_.push_back(randomTensor(random_, dtype, {greatest - least + 1 + made.load.indexStride}));
        }
        to.push_back(made);
        return static_cast<int>(to.size()) - 1;
    }

    plan::ScalarProgram program(const Dims& dims, DType dtype) {
        plan::ScalarProgram made;
        int value = load(made, dims, dtype);
        if (dtype == DType::Bool || chance(3)) return made;
        const DType wide = widened(dtype);
        if (wide != dtype) value = apply(made, ScalarOp::Cast, wide, {value, -1, -1});
        const int other = load(made, dims, wide, false);
        value = apply(made, pick({ScalarOp::Add, ScalarOp::Max}), wide, {value, other, -1});
        if (chance(2))
            value = apply(made, ScalarOp::Select, wide, {load(made, dims, DType::Bool, false), value, other});
        if (chance(2)) value = apply(made, ScalarOp::Add, wide, {value, load(made, dims, wide, false), -1});
        if (wide != dtype) apply(made, ScalarOp::Cast, dtype, {value, -1, -1});
        return made;
    }

    std::mt19937 random_;
    std::vector<Tensor> inputs_;
};

plan::Plan planOf(const plan::LoopKernel& kernel, const std::vector<Tensor>& inputs) {
    plan::Plan plan;
    for (const Tensor& input : inputs) {
        plan.inputs.push_back(static_cast<plan::BufferId>(plan.buffers.size()));
        plan.buffers.push_back({input.dtype(), input.count()});
    }
    const auto result = static_cast<plan::BufferId>(plan.buffers.size());
    plan.buffers.push_back({kernel.program.back().dtype, elementCount(kernel.dims)});
    plan.steps.push_back({result, {kernel}});
    plan.outputs.push_back(result);
    return plan;
}

TEST(CpuBackend, RunsRandomLoopKernelsOnEachTarget) {
    for (unsigned seed = 0; seed < 1000; ++seed) {
        KernelMaker maker(seed);
        const plan::LoopKernel kernel = maker.kernel();
        const Tensor want = interpret(kernel, maker.inputs());
        for (const std::string& target : cpu::vectorTargets()) {
            const Tensor got = runOnce(*cpu::makeBackend(target), planOf(kernel, maker.inputs()), maker.inputs());
            ASSERT_TRUE(isClose(got, want, 0, 0)) << "seed " << seed << " on " << target;
        }
    }
}

}  // namespace
}  // namespace sw::test
