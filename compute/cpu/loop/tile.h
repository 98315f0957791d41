#pragma once

#include <array>

#include "compute/plan/plan.h"

// A tile is a box of a kernel's indices, small enough that a few values for each fit the first-level cache.
// Those values lie in registers: dense row-major arrays in a thread's scratch memory.
namespace sw::cpu {

inline constexpr int tileRank = 4;
/// One number for each axis of a tile.
using TileDims = std::array<int64_t, tileRank>;

constexpr int64_t countOf(const TileDims& extents) {
    return extents[0] * extents[1] * extents[2] * extents[3];
}

/// Whether a box with these strides lies in memory as it does in a register.
constexpr bool isDense(const TileDims& extents, const TileDims& strides) {
    int64_t expected = 1;
    for (int k = tileRank - 1; k >= 0; --k) {
        if (extents[k] > 1 && strides[k] != expected) return false;
        expected *= extents[k];
    }
    return true;
}

/// Which axes of a kernel its tiles span, and how far, unless the end of an axis cuts them short.
struct TileShape {
    static constexpr int noAxis = -1;

    std::array<int, tileRank> axes{noAxis, noAxis, noAxis, noAxis};
    TileDims extents{1, 1, 1, 1};

    /// Adds an innermost axis. The outermost place must be free.
    void append(int axis, int64_t extent);
    /// 1 along an axis that tiles do not span.
    int64_t extentAlong(int axis) const;
    TileDims stridesOf(const plan::Affine& affine) const;
};

/// The addresses and guard positions of a kernel, whose values are kept up to date from tile to tile.
/// They point into the plan, so they serve only while a task is made.
using Tracks = std::vector<const plan::Affine*>;

class Prefetcher;

struct Tile {
    TileDims extents{1, 1, 1, 1};
    int64_t count = 1;
    /// The value of each track at the first element.
    const int64_t* positions = nullptr;
    /// To be given a turn before each pass over the tile, unless null.
    Prefetcher* prefetcher = nullptr;
};

/// Where a program's last instruction may write, in place of its register.
struct Destination {
    /// Null if nowhere.
    std::byte* start = nullptr;
    /// Only past the caches.
    bool streams = false;
};

/// A box with the strides of both sides of a copy.
struct Transfer {
    TileDims extents{1, 1, 1, 1};
    TileDims memoryStrides{};
    TileDims registerStrides{};

    /// The same elements in runs as long as possible. The last axis keeps its register stride of 1.
    Transfer merged() const;
};

constexpr TileDims denseStrides(const TileDims& extents) {
    return {extents[1] * extents[2] * extents[3], extents[2] * extents[3], extents[3], 1};
}

/// The bytes of one element, repeated to make eight.
uint64_t patternOf(const std::byte* element, int64_t elementSize);
uint64_t patternOf(Number value, DType dtype);

}  // namespace sw::cpu
