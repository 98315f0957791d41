#pragma once

#include <unordered_map>

#include "compute/plan/stages.h"
#include "compute/plan/work.h"
#include "compute/session/session.h"
#include "compute/session/split_run.h"

namespace sw {

/// One step of a plan, which a backend runs as a unit.
struct KernelTime {
    /// Paths, in the order in which data flows.
    std::vector<std::string> nodes;
    double milliseconds = 0;
    plan::Work work;
};

/// What the stages of a run hand on.
using HeldValues = std::unordered_map<prim::ValueId, Tensor>;

/// One stage of a run, ready for its backend. It must not outlive the session.
class PlannedStage {
public:
    /// A stage that `steers` a run stays on the CPU if it is tiny: it only does the arithmetic of shapes and counters.
    PlannedStage(Session& session, prim::Stage stage, std::shared_ptr<const plan::LoweredNodes> nodes, plan::Runs runs,
                 bool steers, const std::stop_token& stop);

    void setInputs(const HeldValues& held);
    /// Leaves the results in the backend's memory. The first run also compiles and allocates.
    void run(const std::stop_token& stop);
    /// Once after a run. They are flat.
    std::vector<Tensor> take(const std::stop_token& stop);
    /// All three, with the outputs added to `held`.
    void runOn(HeldValues& held, const std::stop_token& stop);

    std::vector<NodeNote> fallbacks() const;
    /// The median of so many runs, for each kernel. The reference has no kernels.
    std::vector<KernelTime> timeKernels(int runs, const std::stop_token& stop);

private:
    std::vector<std::string> pathsOf(const plan::Step& step) const;

    prim::Stage stage_;
    std::shared_ptr<const plan::LoweredNodes> nodes_;
    /// Empty for the reference, which runs the program as it is, from `given_` to `computed_`.
    std::optional<SplitRun> split_;
    std::vector<plan::BufferId> resultBuffers_;
    std::vector<Tensor> given_;
    std::vector<Tensor> computed_;
};

}  // namespace sw
