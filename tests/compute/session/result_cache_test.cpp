#include "compute/session/result_cache.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "compute/session/placeholders.h"
#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

TEST(ResultCache, RecomputesOnlyWhatFollowsAnEditAndNothingAfterAnUndo) {
    Graph graph = readGraphFile(test::sourcePath("resources/examples/edges.json"));
    Session session(BackendKind::Cpu);
    ResultCache cache(1 << 30);
    const auto computed = [&] {
        cache.run(session, graph, {everyValueOf(graph)});
        return cache.lastComputedCount();
    };
    EXPECT_EQ(computed(), 5);
    const Patch undo = graph.apply(setAttribute(graph, "difference", "output_factor", 2)).inverse;
    EXPECT_EQ(computed(), 3);
    graph.apply(undo);
    EXPECT_EQ(computed(), 0);
}

TEST(ResultCache, NewDataIsNeverTakenForOld) {
    const Graph graph = test::graphOf(R"({"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [1]}},
                                         {"id": "y", "op": "unary", "inputs": ["x"], "attrs": {"mode": "neg"}})");
    Session session(BackendKind::Cpu);
    ResultCache cache(1 << 20);
    for (int value = 0; value < 20; ++value) {
        EXPECT_EQ(
            cache.run(session, graph, {{{"y"}}, {{"x", Tensor::filled(DType::Int32, {1}, value)}}}).tensors[0]->at(0),
            -value);
    }
}

TEST(ResultCache, GivesWhatAFreshRunGivesAndKeepsItsBudget) {
    Session session(BackendKind::Reference);
    for (unsigned seed = 0; seed < 20; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        Graph graph = test::randomGraph(random, 14);
        const int64_t budget = seed % 2 == 0 ? 1 << 24 : 6000;
        ResultCache cache(budget);
        for (int edit = 0; edit < 8; ++edit) {
            Request request{everyValueOf(graph)};
            std::erase_if(request.observed, [&](const Wire&) { return random() % 2 == 0; });
            EXPECT_EQ(cache.run(session, graph, request).tensors, session.run(graph, request).tensors);
            EXPECT_LE(cache.heldBytes(), budget);
            graph.apply(
                Patch().put(test::randomNode(random, fmt::format("n{}", 3 + random() % 11), {"n0", "n1", "n2"})));
        }
    }
}

}  // namespace
}  // namespace sw
