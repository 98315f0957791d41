#include "compute/cpu/loop/loop_task.h"

#include <omp.h>

#include <algorithm>
#include <atomic>

#include "compute/cpu/loop/prefetch.h"
#include "compute/cpu/loop/tile_reduction.h"
#include "compute/cpu/loop/tile_store.h"
#include "compute/cpu/loop/tile_walk.h"

namespace sw::cpu {
namespace {

/// Threads take tiles in shares of at most this much work, and look for a request to stop between them.
constexpr int64_t largestShare = 1 << 21;
/// So that a thread which is held up leaves its work to the others.
constexpr int64_t sharesPerThread = 8;
/// With fewer, loads hardly pause, and the processor's own prefetcher does better alone.
constexpr int64_t fewestPassesToPrefetch = 4;

class LoopTask final : public Task {
public:
    LoopTask(const plan::LoopKernel& kernel, plan::BufferId result, const Schedule& schedule,
             const VectorKernels& kernels, Tracks tracks = {})
        : store_(kernel, result, schedule, kernels, tracks),
          reduction_(kernel.reduction ? std::make_unique<TileReduction>(kernel, schedule, kernels, tracks, layout_)
                                      : nullptr),
          program_(kernel.program, schedule.tile, kernels, tracks, layout_),
          walk_(kernel.dims, schedule, tracks, layout_),
          threads_(std::min<int64_t>(schedule.threads, walk_.tileCount())) {
        if (walk_.tileCount() > 1 && passCount() >= fewestPassesToPrefetch)
            footprints_ = footprintsOf(kernel, schedule.tile, tracks);
        if (!footprints_.empty()) scout_.emplace(kernel.dims, schedule, tracks, layout_);
        const int64_t workPerTile = countOf(schedule.tile.extents) * schedule.workPerElement;
        const int64_t evenShare = walk_.tileCount() / (threads_ > 1 ? threads_ * sharesPerThread : 1);
        tilesPerShare_ = std::max<int64_t>(1, std::min(evenShare, largestShare / workPerTile));
    }

    int64_t scratchBytes() const override { return layout_.byteCount() * threads_; }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        std::atomic<int64_t> nextTile = 0;
        if (threads_ == 1) {
            takeShares(frame, nextTile, stop);
            return;
        }
        // The whole team starts, since OpenMP ends the threads that a smaller one leaves out.
#pragma omp parallel
        if (const int thread = omp_get_thread_num(); thread < threads_) {
            takeShares({frame.buffers, frame.scratchAt(thread * layout_.byteCount())}, nextTile, stop);
        }
    }

private:
    int64_t passCount() const { return program_.passCount() + (reduction_ ? reduction_->passCount() : 0); }

    void takeShares(const Frame& frame, std::atomic<int64_t>& nextTile, const std::stop_token& stop) const {
        if (reduction_) reduction_->start(frame);
        program_.start(frame);
        Prefetcher prefetcher(footprints_, passCount(), frame);
        while (!stop.stop_requested()) {
            const int64_t first = nextTile.fetch_add(tilesPerShare_, std::memory_order_relaxed);
            if (first >= walk_.tileCount()) break;
            Tile tile = walk_.seek(first, frame);
            Tile ahead;
            if (scout_) {
                ahead = scout_->seek(first + 1, frame);
                tile.prefetcher = &prefetcher;
            }
            for (int64_t left = std::min(tilesPerShare_, walk_.tileCount() - first); left > 0; --left) {
                if (scout_) {
                    prefetcher.aimAt(ahead);
                    scout_->advance(ahead, frame);
                }
                compute(tile, frame);
                walk_.advance(tile, frame);
            }
        }
        store_.finish();
    }

    void compute(const Tile& tile, const Frame& frame) const {
        const Operand reduced = reduction_ ? reduction_->run(tile, frame) : Operand();
        const Destination destination = program_.endsInLoad() ? Destination() : store_.destination(tile, frame);
        store_.write(program_.run(tile, frame, reduced, destination), tile, frame);
    }

    /// Of one thread's scratch memory.
    ScratchLayout layout_;
    TileStore store_;
    std::unique_ptr<TileReduction> reduction_;
    TileProgram program_;
    TileWalk walk_;
    std::vector<Footprint> footprints_;
    /// Walks ahead of `walk_`, if there is anything to prefetch.
    std::optional<TileWalk> scout_;
    int64_t threads_;
    int64_t tilesPerShare_ = 1;
};

}  // namespace

std::unique_ptr<Task> makeLoopTask(const plan::LoopKernel& kernel, plan::BufferId result,
                                   const VectorKernels& kernels) {
    return std::make_unique<LoopTask>(kernel, result, scheduleOf(kernel, omp_get_max_threads()), kernels);
}

}  // namespace sw::cpu
