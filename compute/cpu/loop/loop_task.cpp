#include "compute/cpu/loop/loop_task.h"

#include "compute/cpu/loop/prefetch.h"
#include "compute/cpu/loop/tile_iterator.h"
#include "compute/cpu/loop/tile_reduction.h"
#include "compute/cpu/loop/tile_store.h"
#include "compute/cpu/threads/parallel_for.h"

namespace sw::cpu {
namespace {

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
          tiles_(kernel.dims, schedule, tracks, layout_),
          parallel_(tiles_.tileCount(), countOf(schedule.tile.extents) * schedule.workPerElement) {
        if (tiles_.tileCount() > 1 && passCount() >= fewestPassesToPrefetch)
            footprints_ = footprintsOf(kernel, schedule.tile, tracks);
        if (!footprints_.empty()) lookahead_.emplace(kernel.dims, schedule, tracks, layout_);
    }

    int64_t scratchBytes() const override { return layout_.byteCount() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        parallel_.run(frame, layout_.byteCount(), stop,
                      [this](const Frame& own, Chunks& chunks) { takeChunks(own, chunks); });
    }

private:
    int64_t passCount() const { return program_.passCount() + (reduction_ ? reduction_->passCount() : 0); }

    void takeChunks(const Frame& frame, Chunks& chunks) const {
        if (reduction_) reduction_->start(frame);
        program_.start(frame);
        Prefetcher prefetcher(footprints_, passCount(), frame);
        while (chunks.take()) {
            const int64_t first = chunks.first;
            Tile tile = tiles_.seek(first, frame);
            Tile ahead;
            if (lookahead_) {
                ahead = lookahead_->seek(first + 1, frame);
                tile.prefetcher = &prefetcher;
            }
            for (int64_t left = chunks.end - first; left > 0; --left) {
                if (lookahead_) {
                    prefetcher.aimAt(ahead);
                    lookahead_->advance(ahead, frame);
                }
                compute(tile, frame);
                tiles_.advance(tile, frame);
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
    TileIterator tiles_;
    std::vector<Footprint> footprints_;
    /// Runs ahead of `tiles_`, if there is anything to prefetch.
    std::optional<TileIterator> lookahead_;
    ParallelFor parallel_;
};

}  // namespace

std::unique_ptr<Task> makeLoopTask(const plan::LoopKernel& kernel, plan::BufferId result,
                                   const VectorKernels& kernels) {
    return std::make_unique<LoopTask>(kernel, result, scheduleOf(kernel), kernels);
}

}  // namespace sw::cpu
