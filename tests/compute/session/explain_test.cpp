#include "compute/session/explain.h"

#include <gmock/gmock.h>

#include "compute/session/placeholders.h"
#include "compute/session/session.h"
#include "tests/support/cases.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

std::vector<int64_t> litIn(const Explanation& explanation, const std::string& id) {
    std::vector<int64_t> lit;
    for (const Explanation::Cells& cells : explanation.cells) {
        for (int64_t cell = 0; cells.value.node == id && cell < std::ssize(cells.lit); ++cell) {
            if (cells.lit[cell]) lit.push_back(cell);
        }
    }
    return lit;
}

TEST(Explain, LightsTheCellsBackThroughTheGraphAndShowsTheLastStep) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 5, 1], "values": [1, 2, 4, 8, 16]}},
        {"id": "b", "op": "constant", "attrs": {"dtype": "float32", "shape": [1], "values": [0.5]}},
        {"id": "biased", "op": "bias_add", "inputs": ["x", "b"]},
        {"id": "blur", "op": "pool", "inputs": ["biased"], "attrs": {"mode": "avg", "kernel": [3], "padding": "same"}},
        {"id": "blocks", "op": "space_to_batch", "inputs": ["blur"], "attrs": {"block": [2], "padding": [[0, 1]]}},
        {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [1, 1, 2], "values": [3, -1]}},
        {"id": "edge", "op": "conv", "inputs": ["x", "w", "b"], "attrs": {"activation": "relu"}})");
    const auto explain = [&](const char* id, int64_t cell) { return explainElement(graph, {}, {id}, cell); };
    EXPECT_EQ(explain("blur", 0).arithmetic, "blur[0, 0, 0] = (1.5 + 2.5) / 2 = 2");
    EXPECT_EQ(explain("blocks", 3).arithmetic, "blocks[1, 0, 0] = blur[0, 1, 0] = 2.8333333");
    EXPECT_EQ(explain("blocks", 5).arithmetic, "blocks[1, 2, 0] = padding = 0");
    EXPECT_EQ(explain("edge", 1).arithmetic, "edge[0, 1, 0] = max(2 × 3 + 4 × -1 + 0.5, 0) = 2.5");
    EXPECT_THAT(litIn(explain("blocks", 4), "x"), testing::ElementsAre(2, 3, 4));
    EXPECT_THAT(litIn(explain("blocks", 4), "b"), testing::ElementsAre(0));
    EXPECT_THAT(litIn(explain("blocks", 5), "x"), testing::IsEmpty());
}

/// Changes every cell of every fed input that the explanation leaves dark. Returns how many there were.
int64_t expectDarkCellsToChangeNothing(const Graph& graph, Request request, const Wire& value, std::mt19937& random) {
    Session session(BackendKind::Reference);
    request.observed = {value};
    const Tensor before = *session.run(graph, request).tensors[0];
    if (before.count() == 0) return 0;
    const auto cell = static_cast<int64_t>(random() % before.count());
    const Explanation explanation = explainElement(graph, request, value, cell);
    int64_t dark = 0;
    for (auto& [id, tensor] : request.feeds) {
        Tensor changed(tensor.dtype(), tensor.dims());
        // Flipping the lowest bit keeps an index in range on an even axis.
        for (int64_t i = 0; i < tensor.count(); ++i)
            changed.set(i, isFloat(tensor.dtype()) ? Number(77.0) : Number(tensor.at(i).integer() ^ 1));
        const std::vector<int64_t> lit = litIn(explanation, id);
        for (int64_t i : lit) changed.set(i, tensor.at(i));
        dark += tensor.count() - std::ssize(lit);
        tensor = changed;
    }
    const Results changedRun = session.run(graph, request);
    // On an odd axis an index may have left its range, and other data may give another size.
    if (!changedRun.tensors[0] || changedRun.tensors[0]->dims() != before.dims()) return 0;
    const Tensor& after = *changedRun.tensors[0];
    EXPECT_EQ(toString(after.at(cell), after.dtype()), toString(before.at(cell), before.dtype()))
        << explanation.arithmetic;
    return dark;
}

TEST(Explain, NoCellOutsideAnExplanationChangesItsElement) {
    std::mt19937 random(5);
    int64_t dark = 0;
    for (const test::GraphCase& each : test::graphCases()) {
        SCOPED_TRACE(each.name);
        for (const auto& output : each.outputs)
            dark += expectDarkCellsToChangeNothing(each.graph, {.feeds = each.inputs}, {output.first}, random);
    }
    for (int round = 0; round < 60; ++round) {
        const Graph graph = test::randomGraph(random, 12);
        Request request{everyValueOf(graph)};
        const Results results = Session(BackendKind::Reference).run(graph, request);
        for (size_t k = 0; k < results.tensors.size(); ++k) {
            if (graph.find(request.observed[k].node)->op == "input")
                request.feeds[request.observed[k].node] = *results.tensors[k];
        }
        dark += expectDarkCellsToChangeNothing(graph, request, request.observed.back(), random);
    }
    EXPECT_GT(dark, 10000);
}

TEST(Explain, AWholeLayerOfAConvolutionLightsEveryWeightThatItUses) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 2, 2, 2], "fill": "ones"}},
        {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [4, 1, 3, 3], "fill": "ones"}},
        {"id": "conv", "op": "conv", "inputs": ["x", "w"], "attrs": {"padding": "same", "groups": 2}},
        {"id": "mean", "op": "pool", "inputs": ["conv"], "attrs": {"mode": "avg", "kernel": "global"}})");
    const Explanation explanation = explainElement(graph, {}, {"mean"}, 4 + 2);
    EXPECT_THAT(litIn(explanation, "x"), testing::ElementsAre(9, 11, 13, 15));
    EXPECT_THAT(litIn(explanation, "w"), testing::ElementsAre(18, 19, 20, 21, 22, 23, 24, 25, 26));
}

}  // namespace
}  // namespace sw
