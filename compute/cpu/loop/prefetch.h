#pragma once

#include "compute/cpu/loop/schedule.h"
#include "compute/cpu/threads/task.h"

namespace sw::cpu {

/// The cache lines that a tile is the first to read from one large buffer.
struct Footprint {
    plan::BufferId buffer = plan::noBuffer;
    int64_t elementSize = 0;
    int track = 0;
    /// In bytes from the load's address at the tile's first element.
    std::vector<int64_t> lines;
};

/// For the loads of a kernel that are likely to come from main memory. Their addresses must be among `tracks`.
std::vector<Footprint> footprintsOf(const plan::LoopKernel& kernel, const TileShape& shape, const Tracks& tracks);

/// Asks for a later tile's lines in portions, between the passes over the present one. A processor's own prefetcher
/// rests whenever the loads do, and all lines at once would stall for as long as the loads themselves.
class Prefetcher {
public:
    Prefetcher(const std::vector<Footprint>& footprints, int64_t portions, const Frame& frame);

    void aimAt(const Tile& tile);
    void fetchPortion();

private:
    struct Stream {
        const Footprint* footprint;
        const std::byte* buffer;
        size_t portion;
        /// An integer, since guards may leave it outside the buffer.
        uintptr_t start;
        size_t next;
    };

    std::array<Stream, plan::maxReadBuffers> streams_{};
    size_t streamCount_ = 0;
};

}  // namespace sw::cpu
