#include "core/outline/outline.h"

#include <gmock/gmock.h>

#include <regex>

#include "core/formats/graph/graph_file.h"
#include "core/infer/use_path.h"
#include "core/outline/drawn_view.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

std::vector<std::string> titlesIn(const Outline& outline, GroupId group) {
    std::vector<std::string> titles;
    for (const GroupId child : outline[group].children) titles.push_back(outline.titleOf(child));
    return titles;
}

std::string groupPathOf(const DrawnModel& model, const std::string& id) {
    return model.outline[model.outline.groupOf(model.graph.slotOf(id))].path;
}

std::string layersWith(const std::string& pattern, const std::string& replacement) {
    return std::regex_replace(test::layeredNodes(), std::regex(pattern), replacement);
}

TEST(Outlines, ScopesBecomeGroupsAndLikeGroupsInARowBecomeOne) {
    const DrawnModel model(test::graphOf(test::layeredNodes()), 1);
    const Outline& outline = model.outline;
    EXPECT_THAT(titlesIn(outline, wholeGraph), ElementsAre("stem", "layer ×6"));
    EXPECT_THAT(titlesIn(outline, outline.find("layer/4")), ElementsAre("attn", "mlp"));
    EXPECT_EQ(outline[outline.find("layer/4")].like, outline.find("layer/0"));
    EXPECT_EQ(outline.nameOf(model.graph, model.graph.slotOf("/layer.4/attn/map")), "map");
    EXPECT_EQ(groupPathOf(model, "bias4"), "layer/4/mlp");
}

TEST(Outlines, APathStillLeadsToItsGroupAfterAnEditHasSplitTheRun) {
    const DrawnModel model(test::graphOf(layersWith(R"(3/mlp/up"\], "attrs": \{"mode": "tanh")",
                                                    R"(3/mlp/up"], "attrs": {"mode": "relu")")),
                           1);
    EXPECT_THAT(titlesIn(model.outline, wholeGraph), ElementsAre("stem", "layer ×3", "layer.3", "layer ×2"));
    for (const std::string layer : {"0", "3", "5"})
        EXPECT_EQ(model.outline.find("layer/" + layer + "/attn"),
                  model.outline.groupOf(model.graph.slotOf("/layer." + layer + "/attn/map")));
}

TEST(Outlines, AWrapperAroundTheWholeModelIsDropped) {
    const DrawnModel model(test::graphOf(layersWith("\"/", "\"/net/")), 1);
    EXPECT_THAT(titlesIn(model.outline, wholeGraph), ElementsAre("stem", "layer ×6"));
}

TEST(Outlines, RepeatsAreFoundWithoutNames) {
    const DrawnModel model(test::graphOf(layersWith("/", "_")), 1);
    EXPECT_THAT(titlesIn(model.outline, wholeGraph), testing::Contains("layers ×6"));
}

TEST(Outlines, ASmallGraphHasNoGroups) {
    EXPECT_EQ(DrawnModel(test::graphOf(test::layeredNodes(2)), 1).outline.size(), 1);
}

TEST(Outlines, AMaskThatTheFirstLayerPreparesForAllBelongsToNone) {
    const DrawnModel model(test::graphOf(layersWith(R"(attn/relu"\], "attrs": \{"mode": "prod")",
                                                    R"(attn/relu", "/layer.0/attn/mask"], "attrs": {"mode": "prod")") +
                                         R"(,
        {"id": "/layer.0/attn/mask", "op": "unary", "inputs": ["x"], "attrs": {"mode": "neg"}})"),
                           1);
    EXPECT_THAT(titlesIn(model.outline, wholeGraph), ElementsAre("stem", "layer ×6"));
    EXPECT_EQ(groupPathOf(model, "/layer.0/attn/mask"), "");
}

TEST(Outlines, LooseNodesBecomeAGroupWithTheSizesThatServeThem) {
    const DrawnModel model(test::graphOf(test::layeredNodes() + R"(,
        {"id": "mask", "op": "input", "attrs": {"dtype": "float32", "shape": [32]}},
        {"id": "sizes", "op": "shape_of", "inputs": ["x"]},
        {"id": "a", "op": "reshape", "inputs": ["mask", "sizes"]},
        {"id": "b", "op": "unary", "inputs": ["a"], "attrs": {"mode": "neg"}},
        {"id": "c", "op": "unary", "inputs": ["b"], "attrs": {"mode": "abs"}},
        {"id": "d", "op": "unary", "inputs": ["c"], "attrs": {"mode": "neg"}},
        {"id": "z", "op": "output", "inputs": ["d"]})"),
                           1);
    EXPECT_EQ(groupPathOf(model, "c"), "from mask");
    EXPECT_EQ(groupPathOf(model, "sizes"), "from mask");
}

TEST(Outlines, AnInputThatEveryLayerHasForItselfJoinsThatLayer) {
    const DrawnModel model(test::graphOf(layersWith("constant", "input")), 1);
    EXPECT_EQ(groupPathOf(model, "bias2"), "layer/2");
    EXPECT_EQ(groupPathOf(model, "x"), "");
}

TEST(Projections, AnEnteredGroupHasAnEntryAndAnExitAndFoldsItsConstant) {
    DrawnModel model(test::graphOf(test::layeredNodes()), 1);
    const Projection shown(model.graph, model.inference, model.outline, {.group = model.outline.find("layer/1/mlp")});
    const Slot up = model.graph.slotOf("/layer.1/mlp/up");
    EXPECT_EQ(shown.boxes().size(), 4);
    EXPECT_EQ(shown.boxOf(model.graph.slotOf("bias1")), up);
    EXPECT_EQ(shown.boxOf(model.graph.slotOf("/layer.2/mlp/up")), noSlot);
    EXPECT_EQ(shown.standIn(shown.originOf(shown.inputsOf(up)[0]).slot)->kind, StandIn::Kind::Entry);
}

TEST(Projections, QuantizationFoldsIntoTheWireAndShapeArithmeticIntoItsReader) {
    const DrawnModel model(test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["batch", 4]}},
        {"id": "q", "op": "quantize", "inputs": ["x"], "attrs": {"dtype": "int8", "scale": 0.5}},
        {"id": "dq", "op": "dequantize", "inputs": ["q"]},
        {"id": "sizes", "op": "shape_of", "inputs": ["x"]},
        {"id": "same", "op": "reshape", "inputs": ["dq", "sizes"], "attrs": {"shape": "wired"}})"),
                           1);
    ASSERT_EQ(model.inference.errorCount(), 0);
    EXPECT_THAT(model.projection->boxes(), UnorderedElementsAre(model.graph.slotOf("x"), model.graph.slotOf("same")));
    EXPECT_EQ(model.projection->originOf({model.graph.slotOf("dq")}).slot, model.graph.slotOf("x"));
}

TEST(UsePaths, LeadToABlockOrNowhere) {
    const Graph model = parseGraph(test::repeatedBlockFile, {});
    const Inference inference(model);
    EXPECT_EQ(blockAt(model, {{"stage", 2}}), "twice");
    EXPECT_EQ(blockAt(model, {{"x", 0}}), std::nullopt);
    EXPECT_EQ(pathTo(model, inference, *placeAt(model, inference, {{"stage", 2}}, "sum")), (UsePath{{"stage", 2}}));
}

}  // namespace
}  // namespace sw
