#include "compute/cpu/loop/tile_iterator.h"

#include <algorithm>
#include <ranges>

namespace sw::cpu {

TileIterator::TileIterator(const Dims& dims, const Schedule& schedule, const Tracks& tracks, ScratchLayout& layout)
    : extents_(schedule.tile.extents),
      indicesAt_(layout.reserve(schedule.order.size() * sizeof(int64_t))),
      positionsAt_(layout.reserve(tracks.size() * sizeof(int64_t))) {
    origin_.reserve(tracks.size());
    for (const plan::Affine* track : tracks) origin_.push_back(track->offset);
    for (const int axis : std::views::reverse(schedule.order)) {
        const int64_t extent = schedule.tile.extentAlong(axis);
        Level& level = levels_.emplace_back();
        level.count = (dims[axis] + extent - 1) / extent;
        level.lastExtent = dims[axis] - (level.count - 1) * extent;
        for (int k = 0; k < tileRank; ++k) {
            if (schedule.tile.axes[k] == axis) level.cut = k;
        }
        for (const plan::Affine* track : tracks) level.steps.push_back(track->strides[axis] * extent);
        tileCount_ *= level.count;
    }
}

Tile TileIterator::seek(int64_t number, const Frame& frame) const {
    auto* indices = frame.scratchAt<int64_t>(indicesAt_);
    auto* positions = frame.scratchAt<int64_t>(positionsAt_);
    std::ranges::copy(origin_, positions);
    for (size_t i = 0; i < levels_.size(); ++i) {
        const Level& level = levels_[i];
        indices[i] = number % level.count;
        number /= level.count;
        for (size_t track = 0; track < origin_.size(); ++track) positions[track] += indices[i] * level.steps[track];
    }
    Tile tile{.extents = extents_, .positions = positions};
    measure(tile, indices);
    return tile;
}

void TileIterator::advance(Tile& tile, const Frame& frame) const {
    auto* indices = frame.scratchAt<int64_t>(indicesAt_);
    auto* positions = frame.scratchAt<int64_t>(positionsAt_);
    for (size_t i = 0; i < levels_.size(); ++i) {
        const Level& level = levels_[i];
        const bool wraps = indices[i] + 1 == level.count;
        const int64_t move = wraps ? -indices[i] : 1;
        indices[i] += move;
        for (size_t track = 0; track < origin_.size(); ++track) positions[track] += move * level.steps[track];
        if (!wraps) break;
    }
    measure(tile, indices);
}

void TileIterator::measure(Tile& tile, const int64_t* indices) const {
    for (size_t i = 0; i < levels_.size(); ++i) {
        const Level& level = levels_[i];
        if (level.cut == TileShape::noAxis) continue;
        tile.extents[level.cut] = indices[i] + 1 == level.count ? level.lastExtent : extents_[level.cut];
    }
    tile.count = countOf(tile.extents);
}

}  // namespace sw::cpu
