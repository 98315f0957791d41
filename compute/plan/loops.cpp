#include "compute/plan/loops.h"

#include <algorithm>
#include <utility>

namespace sw::plan {
namespace {

/// Merges neighbours among `dims`, whose strides begin at `first` in each affine. At least one axis is left.
void mergeAxes(Dims& dims, size_t first, const std::vector<Affine*>& affines) {
    const auto eraseAxis = [&](size_t axis) {
        for (Affine* affine : affines) affine->strides.erase(affine->strides.begin() + first + axis);
        dims.erase(dims.begin() + axis);
    };
    for (size_t axis = dims.size(); axis-- > 0;) {
        const auto continuesNext = [&](const Affine* affine) {
            return affine->strides[first + axis] == affine->strides[first + axis + 1] * dims[axis + 1];
        };
        if (dims[axis] == 1) {
            eraseAxis(axis);
        } else if (axis + 1 < dims.size() && std::ranges::all_of(affines, continuesNext)) {
            dims[axis + 1] *= dims[axis];
            eraseAxis(axis);
        }
    }
    if (!dims.empty()) return;
    for (Affine* affine : affines) affine->strides.insert(affine->strides.begin() + first, 0);
    dims = {1};
}

}  // namespace

AxisOrder orderByStrides(const Dims& dims, const Dims& strides) {
    AxisOrder order = allAxes(dims.size());
    AxisOrder moving;
    std::ranges::copy_if(order, std::back_inserter(moving), [&](int axis) { return dims[axis] > 1; });
    std::ranges::stable_sort(moving, std::greater(), [&](int axis) { return std::abs(strides[axis]); });
    auto next = moving.begin();
    for (int& axis : order) {
        if (dims[axis] > 1) axis = *next++;
    }
    return order;
}

AxisOrder channelsLastOrder(size_t rank) {
    AxisOrder order = allAxes(rank);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

AxisOrder naturalOrder(const Expression& expression) {
    const Dims& dims = expression.dims;
    for (const Instruction& instruction : expression.reduction ? expression.reduction->term : expression.program) {
        if (instruction.load.buffer == noBuffer) continue;
        const Dims& strides = instruction.load.address.strides;
        const auto isBroadcast = [&](int axis) { return dims[axis] > 1 && strides[axis] == 0; };
        if (std::ranges::none_of(allAxes(dims.size()), isBroadcast)) return orderByStrides(dims, strides);
    }
    return allAxes(dims.size());
}

AxisOrder orderForReshape(const Expression& expression, const Dims& newDims) {
    const Dims& dims = expression.dims;
    AxisOrder natural = naturalOrder(expression);
    std::erase_if(natural, [&](int axis) { return dims[axis] == 1; });
    // The axes that the reshape mixes with the fastest one lie between two places where both shapes have a boundary.
    const Dims newStrides = rowMajorStrides(newDims);
    const Dims strides = rowMajorStrides(dims);
    const auto endsGroup = [&](int axis) {
        return strides[axis] == 1 || std::ranges::count(newStrides, strides[axis]) > 0;
    };
    int first = natural.back();
    int last = first;
    while (first > 0 && !endsGroup(first - 1)) --first;
    while (!endsGroup(last)) ++last;
    AxisOrder order = allAxes(dims.size());
    std::rotate(order.begin() + first, order.begin() + last + 1, order.end());
    return order;
}

Dims denseStrides(const Dims& dims, const AxisOrder& order) {
    Dims strides(dims.size());
    int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        strides[*axis] = stride;
        stride *= dims[*axis];
    }
    return strides;
}

LoopKernel makeLoops(Expression expression, Affine store) {
    const AxisOrder order = orderByStrides(expression.dims, store.strides);
    expression.transpose(order);
    LoopKernel kernel{std::move(expression.dims), std::move(expression.reduction), std::move(expression.program),
                      store};
    for (size_t axis = 0; axis < order.size(); ++axis) kernel.store.strides[axis] = store.strides[order[axis]];

    std::vector<Affine*> affines;
    const auto collect = [&](Affine& affine) { affines.push_back(&affine); };
    if (kernel.reduction) {
        forEachAffine(kernel.reduction->term, collect);
        mergeAxes(kernel.reduction->dims, kernel.dims.size(), affines);
    }
    forEachAffine(kernel.program, collect);
    collect(kernel.store);
    mergeAxes(kernel.dims, 0, affines);
    if (kernel.dims == Dims{1}) kernel.store.strides = {1};
    return kernel;
}

namespace {

/// Takes the first `maxReduction` or so terms off a longer reduction. Returns an expression for these partial results,
/// and leaves `kernel` to reduce them once they are stored row-major in `partials`.
Expression splitReduction(LoopKernel& kernel, BufferId partials) {
    Reduction& whole = *kernel.reduction;
    const DType dtype = whole.term.back().dtype;

    // The last axes stay whole, the one before them is cut into pieces, and the rest are left for later.
    size_t cut = whole.dims.size() - 1;
    int64_t kept = 1;
    for (; kept * whole.dims[cut] <= maxReduction; --cut) kept *= whole.dims[cut];
    const int64_t length = whole.dims[cut];
    const int64_t pieces = (length - 1) / (maxReduction / kept) + 1;
    const int64_t piece = (length - 1) / pieces + 1;
    Dims later(whole.dims.begin(), whole.dims.begin() + cut);
    later.push_back(pieces);
    Dims now(whole.dims.begin() + cut, whole.dims.end());
    now[0] = piece;

    // From [dims, whole] to [later, dims, now].
    const size_t rank = kernel.dims.size();
    const auto regroup = [&](Affine& affine) {
        Dims& strides = affine.strides;
        strides.insert(strides.begin() + rank + cut, strides[rank + cut] * piece);
        std::rotate(strides.begin(), strides.begin() + rank, strides.begin() + rank + cut + 1);
    };
    Guard withinAxis{{0, Dims(rank + whole.dims.size())}, length};
    withinAxis.position.strides[rank + cut] = 1;
    regroup(withinAxis.position);
    forEachAffine(whole.term, regroup);

    const Dims partialDims = joined(later, kernel.dims);
    addGuards(whole.term, joined(partialDims, now), {withinAxis}, identityOf(whole.reducer, dtype));
    Expression partial{partialDims,
                       Reduction{whole.reducer, now, std::move(whole.term)},
                       {{.kind = Instruction::Kind::Reduced, .dtype = dtype}}};

    const Affine address{0, joined(rowMajorStrides(kernel.dims), {elementCount(kernel.dims)})};
    whole.dims = {elementCount(later)};
    whole.term = {{.kind = Instruction::Kind::Load, .dtype = dtype, .load = {partials, address}}};
    return partial;
}

}  // namespace

void splitLongReductions(Plan& plan) {
    for (Step& step : std::exchange(plan.steps, {})) {
        for (Kernel& kernel : step.kernels) {
            auto* loops = std::get_if<LoopKernel>(&kernel);
            while (loops && loops->reduction && elementCount(loops->reduction->dims) > maxReduction) {
                const auto partials = static_cast<BufferId>(plan.buffers.size());
                const Expression partial = splitReduction(*loops, partials);
                plan.buffers.push_back({partial.dtype(), elementCount(partial.dims)});
                plan.steps.push_back(
                    {partials, {makeLoops(partial, {0, rowMajorStrides(partial.dims)})}, step.origins});
            }
        }
        plan.steps.push_back(std::move(step));
    }
}

}  // namespace sw::plan
