#pragma once

#include <map>
#include <set>

#include "compute/plan/backend.h"

namespace sw {

/// Runs a plan on `device`, but for the steps that it cannot do or fails at, which run on `cpu`. Without a device,
/// all of it runs on `cpu`. Each sequence of steps is prepared when it is first reached.
class SplitRun {
public:
    SplitRun(plan::Plan plan, plan::Backend* device, plan::Backend& cpu);

    const plan::Plan& plan() const { return plan_; }
    /// Why each node that left the device did so.
    const std::vector<std::pair<prim::Origin, std::string>>& fallbacks() const { return fallbacks_; }

    void setInputs(const std::vector<Tensor>& inputs);
    /// A plan for many runs leaves its outputs in the memory of the backend that made them. Any other may run once.
    void run(const std::stop_token& stop);
    /// A run that gives the milliseconds of each step.
    std::vector<double> timeSteps(const std::stop_token& stop);
    /// After a run: the flat values of some of the plan's outputs, inputs or constants.
    std::vector<Tensor> take(const std::vector<plan::BufferId>& buffers, const std::stop_token& stop);

private:
    /// A sequence of steps that runs as a plan of its own, between tensors on the host.
    struct Part {
        size_t begin = 0;
        size_t end = 0;
        bool onDevice = false;
        std::vector<plan::BufferId> inputs;
        std::vector<plan::BufferId> outputs;
        /// Results of earlier parts that nothing needs after this one.
        std::vector<plan::BufferId> spent;
        bool readsEarlierPart = false;
        /// Whether its outputs come to the host in every run, or only when they are taken.
        bool collectsAtOnce = false;
        bool hasInputs = false;
        std::unique_ptr<plan::Executable> executable;
    };

    void connectParts();
    /// These return the milliseconds of each step, if asked to.
    std::vector<double> runParts(bool timed, const std::stop_token& stop);
    std::vector<double> runPart(Part& part, bool timed, const std::stop_token& stop);
    void collect(Part& part);
    void moveToCpu(Part& part, const std::string& reason);
    void noteFallback(size_t step, const std::string& reason);

    plan::Plan plan_;
    plan::Backend* device_;
    plan::Backend* cpu_;
    std::vector<std::optional<std::string>> unsupported_;
    std::vector<Part> parts_;
    std::map<plan::BufferId, Tensor> onHost_;
    std::vector<std::pair<prim::Origin, std::string>> fallbacks_;
    std::set<prim::Origin> noted_;
};

/// Runs the steps that depend on no input, and makes constants of their results.
void foldConstantSteps(plan::Plan& plan, plan::Backend& cpu, const std::stop_token& stop);

}  // namespace sw
