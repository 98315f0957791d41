#include "compute/cpu/rows/local_plan.h"

#include <algorithm>

#include "compute/cpu/step_tasks.h"
#include "compute/plan/loops.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {

plan::BufferId LocalPlan::addLocal(DType dtype, int64_t count) {
    plan_.buffers.push_back({dtype, count});
    sources_.emplace_back();
    return static_cast<plan::BufferId>(sources_.size()) - 1;
}

plan::BufferId LocalPlan::windowOn(const plan::Plan& outer, plan::BufferId buffer, const Dims& strides) {
    const Source source{buffer, strides};
    const auto id = static_cast<plan::BufferId>(std::ranges::find(sources_, source) - sources_.begin());
    if (id < std::ssize(sources_)) return id;
    sources_.push_back(source);
    plan_.buffers.push_back(outer.buffers[buffer]);
    // Tasks would take the values at the first position for those at every other.
    if (std::ranges::count(strides, 0) < std::ssize(strides)) plan_.buffers.back().constant.reset();
    return id;
}

void LocalPlan::addStep(plan::BufferId result, plan::Kernel kernel) {
    plan_.steps.push_back({result, {std::move(kernel)}});
}

void LocalPlan::prepare(plan::Runs runs, const VectorKernels& kernels) {
    plan_.runs = runs;
    plan::splitLongReductions(plan_);
    sources_.resize(plan_.buffers.size());
    for (size_t id = 0; id < sources_.size(); ++id) {
        if (sources_[id].outer == plan::noBuffer)
            sources_[id].scratchOffset = layout_.reserve(plan_.buffers[id].byteCount() + 2 * vectorBytes);
    }
    for (const plan::Step& step : plan_.steps)
        std::ranges::move(makeTasks(plan_, step, kernels, packed_), std::back_inserter(tasks_));
    for (const auto& task : tasks_) taskScratchAt_.push_back(layout_.reserve(task->scratchBytes()));
}

void LocalPlan::runAt(const Dims& position, const Frame& frame, const std::stop_token& stop) const {
    std::vector<std::byte*> buffers;
    buffers.reserve(sources_.size());
    for (const auto& [outer, strides, scratchOffset] : sources_) {
        const int64_t size = byteSize(plan_.buffers[buffers.size()].dtype);
        buffers.push_back(outer == plan::noBuffer ? frame.scratchAt(scratchOffset)
                                                  : frame.buffers[outer] + prim::dot(position, strides) * size);
    }
    for (size_t k = 0; k < tasks_.size(); ++k)
        tasks_[k]->run({buffers.data(), frame.scratchAt(taskScratchAt_[k]), frame.continuesLastRun}, stop);
}

}  // namespace sw::cpu
