#include "compute/plan/repeats.h"

#include <algorithm>

#include "compute/plan/rounding.h"

namespace sw::plan {
namespace {

/// Empty unless each new axis is some old ones, of which only the last ones are uniform.
std::optional<Dims> reshapedLengths(const Repeats& inner, const Dims& from, const Dims& to) {
    if (inner.distinct.count() == 1) return to;
    Dims lengths;
    for (size_t axis = 0; const int64_t wanted : to) {
        int64_t size = 1;
        int64_t length = 1;
        for (; size < wanted; size *= from[axis++]) {
            const bool isUniform = inner.isUniformAlong(static_cast<int>(axis));
            if (!isUniform && from[axis] != wanted && length * inner.lengths[axis] != 1) return std::nullopt;
            length *= isUniform ? from[axis] : inner.lengths[axis];
        }
        if (size != wanted) return std::nullopt;
        lengths.push_back(length);
    }
    return lengths;
}

std::optional<Dims> slicedLengths(const Repeats& inner, const prim::Slice& slice, const Dims& dims) {
    Dims lengths = inner.lengths;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (inner.isUniformAlong(static_cast<int>(axis)))
            lengths[axis] = dims[axis];
        else if (slice.starts[axis] != 0 || slice.steps[axis] != 1)
            return std::nullopt;
    }
    return lengths;
}

}  // namespace

Repeats::Repeats(prim::Ref value, int depth) : distinct(value), lengths(value.rank(), 1) {
    const prim::Definition& definition = value.builder().definitionOf(value.id());
    if (depth == 0 || !prim::isView(definition.primitive)) return;
    const prim::Ref operand(value.builder(), definition.operands[0]);
    const Repeats inner(operand, depth - 1);
    if (const auto* transpose = std::get_if<prim::Transpose>(&definition.primitive)) {
        distinct = inner.distinct.transpose(transpose->axes);
        for (size_t axis = 0; axis < lengths.size(); ++axis) lengths[axis] = inner.lengths[transpose->axes[axis]];
        return;
    }
    const auto* slice = std::get_if<prim::Slice>(&definition.primitive);
    const std::optional<Dims> found =
        slice ? slicedLengths(inner, *slice, value.dims()) : reshapedLengths(inner, operand.dims(), value.dims());
    if (!found) return;
    lengths = *found;
    Dims dims = value.dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = divideUp(dims[axis], lengths[axis]);
    distinct =
        slice ? inner.distinct.slice(Dims(dims.size()), Dims(dims.size(), 1), dims) : inner.distinct.reshape(dims);
}

}  // namespace sw::plan
