#pragma once

#include "compute/session/recent_plans.h"
#include "compute/session/staged_run.h"

namespace sw {

/// Runs a loop or a scan. Its body is planned once for each set of sizes that it is given.
class LoopRun {
public:
    LoopRun(Session& session, plan::LoopCall call);

    const plan::LoopCall& call() const { return call_; }

    /// The node's results, or none and the failures.
    Results run(const HeldValues& held, const std::stop_token& stop);

private:
    void iterate(std::vector<std::optional<Tensor>> given, Results& results, const std::stop_token& stop);
    Results runBody(const std::vector<Tensor>& arguments, const std::stop_token& stop);
    /// What a body that never ran would have given.
    std::vector<Tensor> emptyStacks(const std::vector<std::optional<Tensor>>& given) const;
    std::vector<plan::Argument> bodyArguments(const std::vector<Tensor>& values) const;
    std::vector<Tensor> argumentsAt(int64_t iteration, const std::vector<std::optional<Tensor>>& given) const;
    bool isFixed(size_t argument) const;

    Session& session_;
    plan::LoopCall call_;
    /// Where the carried values and the slices begin and end, among the body's inputs and the node's alike.
    size_t firstCarried_;
    size_t firstSlice_;
    size_t firstFurther_;
    RecentPlans<StagedRun> bodies_;
};

}  // namespace sw
