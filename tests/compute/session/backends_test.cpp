#include <gmock/gmock.h>

#include "compute/session/session.h"
#include "core/infer/inference.h"
#include "tests/support/cases.h"
#include "tests/support/graphs.h"
#include "tests/support/tensors.h"

namespace sw {
namespace {

class EachBackend : public testing::TestWithParam<BackendKind> {
protected:
    Results runCleanly(const Graph& graph, const Request& request, bool mayFallBack = false) {
        Results results = session.run(graph, request);
        for (const NodeNote& note : results.failures) ADD_FAILURE() << note.reason;
        for (const NodeNote& note : results.fallbacks)
            EXPECT_TRUE(mayFallBack && GetParam() == BackendKind::Vulkan) << note.node << " fell back: " << note.reason;
        return results;
    }

    Session session{GetParam()};
};

TEST_P(EachBackend, GivesEveryCaseItsValues) {
    for (const test::GraphCase& each : test::graphCases()) {
        if (each.outputs.empty()) continue;
        SCOPED_TRACE(each.name);
        Request request{.feeds = each.inputs};
        for (const auto& output : each.outputs) request.observed.push_back({output.first});
        const Results results = runCleanly(each.graph, request, each.fields["may_fall_back"] == true);
        for (size_t k = 0; const auto& output : each.outputs) {
            EXPECT_TRUE(test::isClose(results.tensors[k++].value_or(Tensor()), output.second));
        }
    }
}

TEST_P(EachBackend, AgreesWithInferenceAndTheReferenceOnRandomGraphs) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const Graph graph = test::randomGraph(random, 24);
        const Inference inference(graph);
        // What is not observed is fused, so both ways are tried.
        Request request;
        for (Slot slot : graph.nodeSlots()) {
            if (seed % 2 == 0 || graph.consumers(slot).empty()) request.observed.push_back({graph.idOf(slot)});
        }
        const Results expected = Session(BackendKind::Reference).run(graph, request);
        const Results results = runCleanly(graph, request);
        for (size_t k = 0; k < request.observed.size(); ++k) {
            const std::string& id = request.observed[k].node;
            EXPECT_EQ(toString(results.tensors[k]->type()), toString(inference.outputs(graph.slotOf(id))[0])) << id;
            EXPECT_TRUE(test::isClose(*results.tensors[k], *expected.tensors[k])) << id;
        }
    }
}

TEST_P(EachBackend, AveragesAWindowOfAMillionCells) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 1031, 1009, 1], "fill": "ramp", "range": [1, 9]}},
        {"id": "mean", "op": "pool", "inputs": ["x"], "attrs": {"mode": "avg", "kernel": "global"}})");
    EXPECT_NEAR(runCleanly(graph, {{{"mean"}}}).tensors[0]->at(0).real(), 5, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(, EachBackend, testing::Values(BackendKind::Reference, BackendKind::Cpu, BackendKind::Vulkan),
                         [](const auto& each) { return std::string(toString(each.param)); });

}  // namespace
}  // namespace sw
