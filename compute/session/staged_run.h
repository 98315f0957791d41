#pragma once

#include "compute/plan/lower_graph.h"
#include "compute/session/planned_stage.h"

namespace sw {

/// Lowers and runs a graph stage by stage. For many runs it keeps each stage's plan under the answers that led to it,
/// and lowers again only where a run takes a new turn. It must not outlive the session.
class StagedRun final : private plan::StageRunner {
public:
    using Lower = std::function<plan::LoweredGraph(plan::StageRunner&, const std::stop_token&)>;

    /// Runs every stage but the last. `inputs` are the first values of a loop's body; a model's come from lowering.
    StagedRun(Session& session, Lower lower, plan::Runs runs, const std::stop_token& stop,
              std::optional<std::vector<Tensor>> inputs = {});
    ~StagedRun() override;

    /// The `input` nodes that the first values belong to.
    const std::vector<std::string>& inputNodes() const { return inputNodes_; }
    /// Of the same type and shape as before.
    void setInput(size_t index, const Tensor& data);

    /// Leaves the results in the backend's memory.
    void run(const std::stop_token& stop);
    /// Once after a run.
    Results takeResults(const std::stop_token& stop);

    /// As far as the latest run has got.
    const plan::LoweredGraph& lowered() const;
    const HeldValues& held() const { return held_; }
    std::vector<KernelTime> timeKernels(int runs, const std::stop_token& stop);

private:
    struct Turn;
    struct Answer {
        Tensor value;
        plan::LoopOutcome loop;
    };

    void feed(const std::string& id, const Tensor& data) override;
    Tensor read(plan::Cut cut, prim::ValueId value) override;
    plan::LoopOutcome loop(plan::Cut cut, plan::LoopCall call) override;

    void reachLastStage(const std::stop_token& stop);
    Turn& addTurn(plan::Cut cut);
    void take(Turn& turn);
    void noteFallbacks(const std::vector<NodeNote>& notes);

    Session& session_;
    Lower lower_;
    plan::Runs runs_;
    bool isBody_;
    std::vector<Tensor> inputs_;
    std::vector<std::string> inputNodes_;
    std::unique_ptr<Turn> first_;
    /// Whether the last stage has the inputs for the next run.
    bool isReady_ = false;

    // Of the latest run.
    std::stop_token stop_;
    HeldValues held_;
    std::vector<Turn*> path_;
    std::unique_ptr<Turn>* next_ = nullptr;
    std::vector<Answer> answers_;
    /// How many of them a lowering has been given.
    size_t answered_ = 0;
    std::vector<NodeNote> fallbacks_;
    std::set<std::string> fallen_;
};

}  // namespace sw
