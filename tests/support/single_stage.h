#pragma once

#include "compute/plan/lower_graph.h"

namespace sw::test {

/// The program of a graph that runs in one stage. Empty if it needs more.
inline std::optional<prim::Program> lowerSingleStage(const Graph& graph, const Request& request) {
    struct NeedsStages : std::exception {};
    struct Runner final : plan::StageRunner {
        void feed(const std::string&, const Tensor&) override {}
        Tensor read(plan::Cut, prim::ValueId) override { throw NeedsStages(); }
        plan::LoopOutcome loop(plan::Cut, plan::LoopCall) override { throw NeedsStages(); }
    } runner;
    try {
        return plan::lowerGraph(graph, request, runner).program;
    } catch (const NeedsStages&) {
        return std::nullopt;
    }
}

}  // namespace sw::test
