#pragma once

#include "compute/cpu/dense/panels.h"

namespace sw::cpu {

/// A few steps within one task. Their buffers are *local* ones in scratch memory, and *windows* on those of the outer
/// plan. The windows can be moved, so that the same steps serve one block of rows after another.
class LocalPlan final : public Task {
public:
    plan::BufferId addLocal(DType dtype, int64_t count);
    /// `strides` say how far it moves with each index of a block's position.
    plan::BufferId windowOn(const plan::Plan& outer, plan::BufferId buffer, const Dims& strides = {});
    /// Of a window that stays in place while a frame `continuesLastRun`.
    void markRecurring(plan::BufferId window) { plan_.buffers[window].recurs = true; }
    /// A step may overwrite the local buffer that it reads, element by element.
    void addStep(plan::BufferId result, plan::Kernel kernel);
    /// Once all steps are added.
    void prepare(plan::Runs runs, const VectorKernels& kernels);

    int64_t scratchBytes() const override { return layout_.byteCount(); }
    void run(const Frame& frame, const std::stop_token& stop) const override { runAt({}, frame, stop); }
    void runAt(const Dims& position, const Frame& frame, const std::stop_token& stop) const;

private:
    struct Source {
        /// With `noBuffer`, it is local.
        plan::BufferId outer = plan::noBuffer;
        Dims strides;
        int64_t scratchOffset = 0;

        bool operator==(const Source&) const = default;
    };

    plan::Plan plan_;
    /// By buffer.
    std::vector<Source> sources_;
    PackedWeights packed_;
    Tasks tasks_;
    ScratchLayout layout_;
    /// By task.
    Dims taskScratchAt_;
};

}  // namespace sw::cpu
