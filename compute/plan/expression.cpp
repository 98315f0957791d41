#include "compute/plan/expression.h"

#include <algorithm>
#include <set>

namespace sw::plan {
namespace {

/// For a pad, a window and the split of a long reduction.
constexpr int roomForGuards = 9;

/// The strides for `to` that reach the same elements as `strides` do for `from`, if there are such.
std::optional<Dims> reshapedStrides(const Dims& from, const Dims& strides, const Dims& to) {
    Dims result(to.size());
    size_t source = from.size();
    // What is left of a run of source axes that step evenly, and the stride at which it goes on.
    int64_t run = 1;
    int64_t stride = 0;
    for (size_t axis = to.size(); axis-- > 0;) {
        while (run % to[axis] != 0) {
            --source;
            if (from[source] == 1) continue;
            if (run == 1) stride = strides[source];
            if (strides[source] != stride * run) return std::nullopt;
            run *= from[source];
        }
        result[axis] = stride;
        stride *= to[axis];
        run /= to[axis];
    }
    return result;
}

Guard guardAlong(size_t axis, size_t rank, int64_t offset, int64_t limit) {
    Guard guard{{offset, Dims(rank)}, limit};
    guard.position.strides[axis] = 1;
    return guard;
}

}  // namespace

Expression Expression::literal(DType dtype, Dims dims, Number number) {
    return {std::move(dims), {}, {{.kind = Instruction::Kind::Literal, .dtype = dtype, .literal = number}}};
}

Expression Expression::load(BufferId buffer, DType dtype, Dims dims, Dims strides) {
    const Load whole{buffer, {0, std::move(strides)}};
    Expression result{std::move(dims), {}, {{.kind = Instruction::Kind::Load, .dtype = dtype, .load = whole}}};
    result.simplify();
    return result;
}

const Load* Expression::plainLoad() const {
    const Load& only = program.front().load;
    return program.size() == 1 && only.buffer != noBuffer && only.guards.empty() ? &only : nullptr;
}

bool Expression::isWithinLimits() const {
    if (std::ssize(program) > maxInstructions - roomForGuards) return false;
    std::set<BufferId> buffers{noBuffer};
    for (const Instruction& instruction : program) buffers.insert(instruction.load.buffer);
    if (reduction) {
        for (const Instruction& instruction : reduction->term) buffers.insert(instruction.load.buffer);
    }
    return std::ssize(buffers) - 1 <= maxReadBuffers;
}

void Expression::addOrigins(const std::vector<prim::Origin>& more) {
    std::vector<prim::Origin> all;
    std::ranges::set_union(origins, more, std::back_inserter(all));
    origins = std::move(all);
}

void Expression::transpose(const std::vector<int>& axes) {
    const auto permute = [&](Dims& values) {
        const Dims old = values;
        for (size_t axis = 0; axis < axes.size(); ++axis) values[axis] = old[axes[axis]];
    };
    forEachAffine([&](Affine& affine) { permute(affine.strides); });
    permute(dims);
}

void Expression::slice(const prim::Slice& slice, Dims newDims) {
    forEachAffine([&](Affine& affine) {
        for (size_t axis = 0; axis < dims.size(); ++axis) {
            affine.offset += slice.starts[axis] * affine.strides[axis];
            affine.strides[axis] *= slice.steps[axis];
        }
    });
    dims = std::move(newDims);
    simplify();
}

bool Expression::reshape(const Dims& newDims) {
    bool possible = true;
    forEachAffine([&](const Affine& affine) { possible = possible && reshapedStrides(dims, affine.strides, newDims); });
    if (!possible) return false;
    forEachAffine([&](Affine& affine) {
        const Dims reduced(affine.strides.begin() + std::ssize(dims), affine.strides.end());
        affine.strides = joined(*reshapedStrides(dims, affine.strides, newDims), reduced);
    });
    dims = newDims;
    simplify();
    return true;
}

void Expression::pad(const prim::Pad& pad, Dims newDims) {
    std::vector<Guard> guards;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        forEachAffine([&](Affine& affine) { affine.offset -= pad.before[axis] * affine.strides[axis]; });
        guards.push_back(guardAlong(axis, dims.size(), -pad.before[axis], dims[axis]));
    }
    dims = std::move(newDims);
    if (reduction) guardLoads(reduction->term, guards, reduction->dims.size());
    addGuards(program, dims, std::move(guards), pad.fill);
    simplify();
}

void Expression::window(const prim::Window& window, Dims newDims) {
    const size_t rank = dims.size();
    const auto slide = [&](Affine& affine) {
        affine.strides.resize(2 * rank);
        for (size_t axis = 0; axis < rank; ++axis) {
            const prim::Taps& taps = window.axes[axis];
            affine.offset -= taps.before * affine.strides[axis];
            affine.strides[rank + axis] = affine.strides[axis] * taps.dilation;
            affine.strides[axis] *= taps.stride;
        }
    };
    forEachAffine(slide);
    std::vector<Guard> guards;
    Dims counts;
    for (size_t axis = 0; axis < rank; ++axis) {
        guards.push_back(guardAlong(axis, rank, 0, dims[axis]));
        slide(guards.back().position);
        counts.push_back(window.axes[axis].count);
    }
    const DType type = dtype();
    dims = std::move(newDims);
    addGuards(program, joined(dims, counts), std::move(guards), identityOf(window.reducer, type));
    reduction = {window.reducer, std::move(counts), std::move(program)};
    program = {{.kind = Instruction::Kind::Reduced, .dtype = type}};
    simplify();
}

void Expression::simplify() {
    if (reduction) simplifyLoads(reduction->term, joined(dims, reduction->dims));
    simplifyLoads(program, dims);
}

std::optional<Expression> combine(const std::vector<const Expression*>& operands, Instruction last) {
    Expression result = *operands[0];
    last.arguments[0] = static_cast<int>(result.program.size()) - 1;
    for (size_t k = 1; k < operands.size(); ++k) {
        const Expression& operand = *operands[k];
        if (result.reduction && operand.reduction && result.reduction != operand.reduction) return std::nullopt;
        if (!result.reduction) result.reduction = operand.reduction;
        last.arguments[k] = appendShared(result.program, operand.program);
        result.addOrigins(operand.origins);
    }
    result.program.push_back(std::move(last));
    if (!result.isWithinLimits()) return std::nullopt;
    return result;
}

}  // namespace sw::plan
