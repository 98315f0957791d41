#include "core/infer/fixes.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/formats/graph/graph_file.h"
#include "core/infer/origins.h"
#include "tests/support/cases.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

std::string inputNode(std::string_view id, std::string_view shape, std::string_view type = R"("float32")") {
    return fmt::format(R"({{"id": "{}", "op": "input", "attrs": {{"dtype": {}, "shape": {}}}}},)", id, type, shape);
}

std::string lastNode(std::string_view op, std::string_view inputs, std::string_view attrs) {
    return fmt::format(R"({{"id": "n", "op": "{}", "inputs": {}, "attrs": {{{}}}}})", op, inputs, attrs);
}

/// The fixes applied, and then what "n" gives.
std::vector<std::string> mend(const std::string& nodes) {
    Graph graph = test::graphOf(nodes);
    Inference inference(graph);
    std::vector<std::string> story;
    for (const AppliedFix& fix : applyFirstFixes(graph, inference)) story.push_back(fix.title);
    for (const Fact& fact : inference.outputs(graph.slotOf("n"))) story.push_back(toString(fact));
    return story;
}

TEST(Fixes, KeepTheIntent) {
    const std::string both = R"(["x", "b"])";
    const std::string sum = lastNode("eltwise", both, R"("mode": "sum")");
    EXPECT_THAT(mend(inputNode("x", "[1, 5, 7, 3]") +
                     lastNode("space_to_batch", R"(["x"])", R"("block": [2, 3], "padding": [[0, 0], [1, 0]])")),
                ElementsAre("Pad by [[0, 1], [1, 1]] so that the block divides", "float32 6×3×3×3"));
    EXPECT_THAT(mend(inputNode("x", "[8, 8, 4, 4]") + inputNode("b", "[8]") + lastNode("bias_add", both, "")),
                ElementsAre("Set axis to 1", "float32 8×8×4×4"));
    EXPECT_THAT(mend(inputNode("x", "[1, 8, 4, 4]") + inputNode("b", "[8]") + sum),
                ElementsAre(R"(Reshape "b" to run along axis 1)", "float32 1×8×4×4"));
    EXPECT_THAT(mend(inputNode("x", "[1, 3, 6, 7]") + inputNode("b", "[1, 6, 7, 3]") + sum),
                ElementsAre(R"(Transpose "b" from NHWC to NCHW)", "float32 1×3×6×7"));
    EXPECT_THAT(mend(inputNode("x", "[3]", R"("int32")") + inputNode("b", "[3]") + sum),
                ElementsAre(R"(Cast "x" to float32)", "float32 3"));
    EXPECT_THAT(mend(inputNode("x", "[3]") + inputNode("b", "[3]", R"("uint8", "scale": 0.5)") + sum),
                ElementsAre(R"(Dequantize "b")", "float32 3"));
    EXPECT_THAT(mend(inputNode("x", "[5, 1]") + inputNode("b", "[5]") + sum),
                ElementsAre(R"(Make "b" a column too)", "float32 5×1"));
    EXPECT_THAT(mend(inputNode("x", "[1, 3, 8, 8]") + inputNode("b", "[4, 3, 3, 3]") + lastNode("conv", both, "")),
                ElementsAre(R"(Set layout to "NCHW")", "float32 1×4×6×6"));
    EXPECT_THAT(mend(inputNode("x", "[2, 5]") + inputNode("b", "[7, 5]") + lastNode("matmul", both, "")),
                ElementsAre(R"(Swap the last two axes of "b")", "float32 2×7"));
}

TEST(Fixes, MendSlipsAndWhatTheyHid) {
    EXPECT_THAT(mend(inputNode("photo", "[1, 4, 4, 3]") +
                     lastNode("poool", R"(["phtoo"])", R"("mode": "mx", "kernel": 2, "stride": [2, 2])")),
                testing::UnorderedElementsAre("Change the operator to pool", R"(Wire it to "photo")",
                                              "Rename stride to strides", R"(Set mode to "max")",
                                              "Set kernel to [2, 2]", "float32 1×2×2×3"));
}

TEST(Fixes, AreNotInventedWhereNothingWorks) {
    EXPECT_THAT(mend(inputNode("x", "[4, 3]") + inputNode("b", "[5]") +
                     lastNode("eltwise", R"(["x", "b"])", R"("mode": "sum")")),
                ElementsAre());
    EXPECT_THAT(mend(lastNode("frobnicate", "[]", "")), ElementsAre());
}

TEST(Fixes, EachRemovesItsProblemAndSeekingThemChangesNothing) {
    int offered = 0;
    for (const test::GraphCase& each : test::graphCases()) {
        SCOPED_TRACE(each.name);
        Graph graph = each.graph;
        Inference inference(graph);
        for (Slot slot : graph.nodeSlots()) {
            for (const Problem& problem : std::vector(inference.problems(slot))) {
                for (const Fix& fix : fixesFor(graph, inference, slot, problem)) {
                    Graph fixed = graph;
                    fixed.apply(fix.patch);
                    EXPECT_THAT(Inference(fixed).problems(slot), testing::Not(testing::Contains(problem))) << fix.title;
                    ++offered;
                }
            }
        }
        EXPECT_EQ(formatGraph(graph), formatGraph(each.graph));
    }
    EXPECT_GT(offered, 30);
}

TEST(Origins, ASizeIsTracedThroughWhatPassesItOnToWhatMadeIt) {
    const Graph graph = test::graphOf(inputNode("photo", "[1, 3, 12, 12]") + inputNode("other", "[1, 12, 12, 3]") + R"(
        {"id": "turned", "op": "transpose", "inputs": ["photo"], "attrs": {"order": [0, 2, 3, 1]}},
        {"id": "doubled", "op": "eltwise", "inputs": ["turned", "turned"], "attrs": {"mode": "sum"}},
        {"id": "half", "op": "pool", "inputs": ["other"], "attrs": {"mode": "max", "kernel": [3, 3], "strides": [2, 2], "padding": "same"}},
        {"id": "relu", "op": "activation", "inputs": ["half"], "attrs": {"mode": "relu"}},)" +
                                      lastNode("eltwise", R"(["doubled", "relu"])", R"("mode": "sum")"));
    const Inference inference(graph);
    const Slot slot = graph.slotOf("n");
    EXPECT_THAT(describeWithOrigins(graph, inference, slot, inference.problems(slot).at(0)),
                EndsWith("\n  12 comes from input \"photo\", 6 from the strides and padding of pool \"half\"."));
}

}  // namespace
}  // namespace sw
