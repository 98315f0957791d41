#pragma once

#include "compute/cpu/loop/tile.h"

namespace sw::cpu {

/// How a reduction's terms meet.
enum class Gathering : uint8_t {
    /// The term is computed for the whole tile once for each tap, and the results are combined element by element.
    ByTap,
    /// All the terms of an element are computed as one row, which is then folded.
    AlongRows,
    /// Likewise, but the kernel's short last axis runs inside the row, as it does in memory.
    AlongInterleavedRows,
};

/// How a loop kernel is cut up, from its sizes and strides alone.
struct Schedule {
    TileShape tile;
    /// The kernel's axes as tiles are visited, outermost first.
    std::vector<int> order;
    Gathering gathering = Gathering::ByTap;
    /// Instructions carried out for each element, as a measure of time.
    int64_t workPerElement = 1;
    bool streams = false;
};

Schedule scheduleOf(const plan::LoopKernel& kernel);

/// Whether the result is too large to be worth keeping in the caches.
bool outgrowsCaches(const plan::LoopKernel& kernel);

/// For boxes of these extents: the axes along which there are several, in the order in which the heaviest load lies in
/// memory. So what neighbouring boxes share is read once.
std::vector<int> visitingOrder(const plan::LoopKernel& kernel, const Dims& extents);

}  // namespace sw::cpu
