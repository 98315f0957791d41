#pragma once

#include "compute/cpu/loop/schedule.h"
#include "compute/cpu/threads/task.h"

namespace sw::cpu {

/// Visits a kernel's tiles in order. Where a thread stands is kept in its scratch memory.
class TileIterator {
public:
    TileIterator(const Dims& dims, const Schedule& schedule, const Tracks& tracks, ScratchLayout& layout);

    int64_t tileCount() const { return tileCount_; }
    Tile seek(int64_t number, const Frame& frame) const;
    /// From the tile that `seek` or this last gave.
    void advance(Tile& tile, const Frame& frame) const;

private:
    /// An axis along which there are several tiles.
    struct Level {
        int64_t count = 1;
        /// The tile's axis that this one cuts, or `noAxis`, and that axis's extent in the last tile.
        int cut = TileShape::noAxis;
        int64_t lastExtent = 1;
        /// By track: the change from one tile to the next.
        std::vector<int64_t> steps;
    };

    void measure(Tile& tile, const int64_t* indices) const;

    /// Innermost first.
    std::vector<Level> levels_;
    std::vector<int64_t> origin_;
    TileDims extents_;
    int64_t tileCount_ = 1;
    int64_t indicesAt_;
    int64_t positionsAt_;
};

}  // namespace sw::cpu
