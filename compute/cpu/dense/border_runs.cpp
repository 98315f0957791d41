#include "compute/cpu/dense/border_runs.h"

#include <algorithm>
#include <set>

#include "core/primitives/indexing.h"

namespace sw::cpu {

BorderRuns::BorderRuns(const Product& product, int64_t longestRun) : axes_(product.axes) {
    const Product::Axis& last = axes_.back();
    std::set<int64_t> cuts{0, last.cells};
    for (int64_t tap = 0; tap < last.taps.count; ++tap) {
        const auto [first, end] = cellsReaching(last, tap, 0, last.cells);
        cuts.insert({first, end});
    }
    runEnds_.assign(cuts.begin(), cuts.end());
    Dims outerCounts = product.tapCounts();
    outerCounts.pop_back();
    prim::forEachIndex(outerCounts, [&](const Dims& tap, int64_t) { outerTaps_.push_back(tap); });
    for (int64_t cell = 0; cell < std::min(longestRun, last.cells); ++cell)
        rowOffsets_.push_back(cell * last.taps.stride * last.dataStride * 4);
}

BorderRuns::Run BorderRuns::runAt(int64_t cell, DepthwiseTap* room) const {
    const Product::Axis& last = axes_.back();
    const int64_t along = cell % last.cells;

    std::array<int64_t, maxRank> index{};
    for (int64_t k = std::ssize(axes_) - 2, rest = cell / last.cells; k >= 0 && rest > 0; rest /= axes_[k--].cells)
        index[k] = rest % axes_[k].cells;
    size_t count = 0;
    for (int64_t outer = 0; outer < std::ssize(outerTaps_); ++outer) {
        int64_t offset = 0;
        bool isInside = true;
        for (size_t k = 0; k + 1 < axes_.size() && isInside; ++k) {
            const int64_t position = positionOf(axes_[k], index[k], outerTaps_[outer][k]);
            isInside = position >= 0 && position < axes_[k].dataSize;
            offset += isInside ? position * axes_[k].dataStride : 0;
        }
        if (!isInside) continue;
        for (int64_t tap = 0; tap < last.taps.count; ++tap) {
            const int64_t position = positionOf(last, along, tap);
            if (position >= 0 && position < last.dataSize)
                room[count++] = {(offset + position * last.dataStride) * 4, outer * last.taps.count + tap};
        }
    }
    return {*std::ranges::upper_bound(runEnds_, along) - along, {room, count}};
}

}  // namespace sw::cpu
