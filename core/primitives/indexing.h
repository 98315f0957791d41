#pragma once

#include <numeric>

#include "core/primitives/program.h"

namespace sw::prim {

inline int64_t dot(const Dims& index, const Dims& strides) {
    return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

/// Calls `visitor(index, flat)` in row-major order.
template <typename Visitor>
void forEachIndex(const Dims& dims, Visitor&& visitor) {
    if (elementCount(dims) == 0) return;
    Dims index(dims.size());
    int64_t flat = 0;
    do {
        visitor(index, flat++);
    } while (nextIndex(index, dims));
}

inline Dims tapCounts(const std::vector<Taps>& axes) {
    Dims counts;
    for (const Taps& taps : axes) counts.push_back(taps.count);
    return counts;
}

/// The flat position, among the last axes of `dims`, that a tap of a cell reads; or -1 outside.
inline int64_t tapPosition(const std::vector<Taps>& axes, const Dims& cell, const Dims& tap, const Dims& dims,
                           bool transposed = false) {
    const size_t skipped = dims.size() - axes.size();
    int64_t flat = 0;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
        const Taps& taps = axes[axis];
        const int64_t shift = tap[axis] * taps.dilation - taps.before;
        const int64_t index = cell[skipped + axis];
        if (transposed && (index - shift) % taps.stride != 0) return -1;
        const int64_t position = transposed ? (index - shift) / taps.stride : index * taps.stride + shift;
        if (position < 0 || position >= dims[skipped + axis]) return -1;
        flat = flat * dims[skipped + axis] + position;
    }
    return flat;
}

}  // namespace sw::prim
