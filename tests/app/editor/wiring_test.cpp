#include <QLabel>
#include <QListWidget>
#include <QMimeData>

#include "app/editor/panels/operator_list.h"
#include "app/editor/panels/problems_panel.h"
#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Wiring = EditorTest;

TEST_F(Wiring, AWireIsDrawnFromEitherEnd) {
    open(std::string(sampleNodes) + R"(, {"id": "y", "op": "output"}, {"id": "z", "op": "output"})");
    drag(outputAt("pool"), inputAt("y", 0));
    drag(inputAt("z", 0), outputAt("sum"));
    EXPECT_THAT(inputsOf("y"), ElementsAre("pool"));
    EXPECT_THAT(inputsOf("z"), ElementsAre("sum"));
    EXPECT_EQ(shapeOf("y"), "1×2×2×3");
    EXPECT_THAT(listedProblems(), IsEmpty());
}

TEST_F(Wiring, APluggedWireMovesInOneStepOrComesOut) {
    open();
    drag(inputAt("sum", 0), inputAt("pool", 0));
    EXPECT_THAT(inputsOf("sum"), ElementsAre("", "b"));
    EXPECT_THAT(inputsOf("pool"), ElementsAre("x"));
    press("Ctrl+Z");
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x", "b"));
    EXPECT_THAT(inputsOf("pool"), ElementsAre("sum"));
    drag(inputAt("pool", 0), emptySpot());
    EXPECT_THAT(inputsOf("pool"), IsEmpty());
}

TEST_F(Wiring, AnOpenListAlwaysHasASparePort) {
    open();
    drag(outputAt("b"), inputAt("sum", 2));
    drag(outputAt("x"), nodeAt("sum"));
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x", "b", "b", "x"));
}

TEST_F(Wiring, AMisfitIsExplainedBeforeTheWireIsLetGo) {
    open();
    hold(outputAt("odd"), inputAt("sum", 1));
    EXPECT_THAT(one<QLabel>("hint")->text().toStdString(), testing::AllOf(HasSubstr("odd"), HasSubstr("4 against 5")));
    press("Esc");
    release(inputAt("sum", 1));
    hold(outputAt("pool"), inputAt("sum", 1));
    EXPECT_THAT(one<QLabel>("hint")->text().toStdString(), HasSubstr("cycle"));
    press("Esc");
    release(inputAt("sum", 1));
    EXPECT_EQ(document.history().count(), 0);
    hold(outputAt("x"), inputAt("sum", 1));
    EXPECT_THAT(all<QLabel>("hint"), IsEmpty());
    release(inputAt("sum", 1));
}

TEST_F(Wiring, ABrokenBroadcastMarksItsNodeAndGreysWhatFollows) {
    open();
    drag(outputAt("odd"), inputAt("sum", 1));
    const NodeFigure& sum = canvas.scene().figure(slot("sum"));
    EXPECT_EQ(sum.state, NodeFigure::State::Error);
    EXPECT_TRUE(sum.inputs[0].faulty && sum.inputs[1].faulty);
    EXPECT_EQ(canvas.scene().figure(slot("pool")).state, NodeFigure::State::Blocked);
    EXPECT_THAT(listedProblems(), ElementsAre(testing::AllOf(HasSubstr("1 × 4 × 4 × 3"), HasSubstr("4 against 5"))));

    canvas.setCamera({{5000, 5000}, 1});
    click(window.parts().problems->findChild<QListWidget*>()->mapTo(&window, QPoint(60, 12)));
    EXPECT_THAT(selectedIds(), ElementsAre("sum"));
    EXPECT_TRUE(canvas.camera().view(canvas.size()).contains(sum.box()));

    press("Ctrl+Z");
    EXPECT_THAT(listedProblems(), IsEmpty());
    EXPECT_EQ(shapeOf("pool"), "1×2×2×3");
}

TEST_F(Wiring, AWireLetGoOnEmptyCanvasGreysWhatDoesNotFit) {
    open();
    drag(outputAt("pool"), emptySpot());
    const auto* list = one<QFrame>("search")->findChild<QListWidget*>();
    const auto inkOf = [&](const QString& label) {
        return list->findItems(label, Qt::MatchExactly).at(0)->foreground();
    };
    EXPECT_EQ(inkOf("space_to_batch"), inkOf("cast"));
    EXPECT_NE(inkOf("space_to_batch"), inkOf("dequantize"));
    EXPECT_NE(inkOf("space_to_batch"), inkOf("constant"));
    enter("space");
    EXPECT_THAT(inputsOf("space_to_batch"), ElementsAre("pool"));
    EXPECT_EQ(shapeOf("space_to_batch"), "4×1×1×3");
}

TEST_F(Wiring, AWireDrawnBackwardsGetsANewSource) {
    open(R"({"id": "y", "op": "output"})");
    drag(inputAt("y", 0), emptySpot());
    enter("constant");
    EXPECT_THAT(inputsOf("y"), ElementsAre("constant"));
    press("Ctrl+Z");
    EXPECT_EQ(graph().nodeCount(), 1);
    EXPECT_THAT(inputsOf("y"), IsEmpty());
}

TEST_F(Wiring, TheKeyboardAloneBuildsAChain) {
    press("Tab");
    enter("input");
    press("Shift+A");
    enter("bias");
    press("Tab");
    enter("avg");
    EXPECT_THAT(inputsOf("bias_add"), ElementsAre("input", "bias"));
    EXPECT_THAT(inputsOf("pool"), ElementsAre("bias_add"));
    EXPECT_EQ(attribute("pool", "mode"), R"("avg")");
    EXPECT_THAT(listedProblems(), IsEmpty());
    for (const Slot node : document.shown().boxes())
        EXPECT_THAT(canvas.scene().nodesIn(canvas.scene().figure(node).box()), ElementsAre(node));
    press("Left");
    EXPECT_THAT(selectedIds(), ElementsAre("bias_add"));
}

TEST_F(Wiring, ADoubleClickSearchesByAliasAndMode) {
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, emptySpot());
    enter("squared");
    EXPECT_EQ(attribute("eltwise", "mode"), R"("squared_diff")");
    EXPECT_EQ(searchOperators("photo").at(0).label(), "input");
    EXPECT_THAT(searchOperators("no such thing at all"), IsEmpty());
}

TEST_F(Wiring, AnOperatorIsDraggedFromThePalette) {
    auto* list = window.parts().palette->findChild<QListWidget*>();
    const QModelIndex row = list->indexFromItem(list->findItems("cast", Qt::MatchExactly).at(0));
    const std::unique_ptr<QMimeData> data(list->model()->mimeData({row}));
    open(R"({"id": "y", "op": "output"})");
    const QPoint spot = canvas.mapTo(&window, QPoint(100, 100));
    drop(*data, spot);
    ASSERT_THAT(selectedIds(), ElementsAre("cast"));
    EXPECT_LE((inputAt("cast", 0) - spot).manhattanLength(), 1);
}

TEST_F(Wiring, TheSearchKnowsWhatOtherToolsCallThings) {
    const std::map<std::string, std::string> best{{"relu", "activation relu"},
                                                  {"add", "eltwise sum"},
                                                  {"mul", "eltwise prod"},
                                                  {"Conv2D", "conv"},
                                                  {"linear", "dense"},
                                                  {"MaxPool", "pool max"},
                                                  {"max pool", "pool max"},
                                                  {"LayerNorm", "normalize layer"},
                                                  {"LeakyRelu", "activation leaky_relu"}};
    for (const auto& [query, label] : best)
        EXPECT_EQ(searchOperators(query.c_str()).at(0).label().toStdString(), label);
    for (const OperatorChoice& choice : searchOperators("")) {
        EXPECT_NE(choice.op->name, "opaque");
        EXPECT_EQ(searchOperators(choice.label()).at(0).op, choice.op) << choice.op->name;
    }
}

TEST_F(Wiring, AnOperatorDroppedOnAWireGoesIntoItAndMakesRoom) {
    open();
    const std::string before = formatGraph(graph());
    QMimeData data;
    data.setData(operatorMimeType, "conv");
    drop(data, inputAt("pool", 0) - QPoint(14, 0));
    EXPECT_THAT(inputsOf("conv"), ElementsAre("sum"));
    EXPECT_THAT(inputsOf("pool"), ElementsAre("conv"));
    EXPECT_EQ(viewed().dims(), Dims({1, 4, 4, 16}));
    EXPECT_THAT(canvas.scene().nodesIn(canvas.scene().figure(slot("conv")).bounds()), ElementsAre(slot("conv")));
    press("Ctrl+Z");
    EXPECT_EQ(formatGraph(graph()), before);
}

TEST_F(Wiring, ALooseNodeDraggedOntoAWireGoesIntoItInOneStep) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 3, 8, 8]}},
            {"id": "y", "op": "output", "inputs": ["x"]})");
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, canvas.mapTo(&window, QPoint(60, 60)));
    enter("pool");
    const std::string before = formatGraph(graph());
    drag(nodeAt("pool"), inputAt("y", 0) - QPoint(30, 0));
    EXPECT_THAT(inputsOf("y"), ElementsAre("pool"));
    EXPECT_EQ(shapeOf("y"), "1×3×4×4");
    press("Ctrl+Z");
    EXPECT_EQ(formatGraph(graph()), before);
}

TEST_F(Wiring, ADoubleClickWhereWiresRunTogetherInsertsIntoAll) {
    open(std::string(sampleNodes) + R"(, {"id": "y", "op": "output", "inputs": ["sum"]})");
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, outputAt("sum") + QPoint(24, 0));
    enter("relu");
    EXPECT_THAT(inputsOf("pool"), ElementsAre("activation"));
    EXPECT_THAT(inputsOf("y"), ElementsAre("activation"));
}

}  // namespace
}  // namespace sw::editor
