#include <QLineEdit>
#include <QTableView>

#include "app/editor/document/editing.h"
#include "app/editor/document/facts_shown.h"
#include "app/editor/panels/node_table.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/editor/viewer/vector_view.h"
#include "app/pictures/node_painter.h"
#include "app/pictures/qt_text.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AtAGlance : public EditorTest {
protected:
    /// From x through n0, n1, ...
    static std::string chainOf(int count) {
        std::string nodes = R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 8, 8, 3]}})";
        for (int k = 0; k < count; ++k)
            nodes += fmt::format(R"(, {{"id": "n{}", "op": "eltwise", "inputs": ["{}"], "attrs": {{"mode": "sum"}}}})",
                                 k, k == 0 ? "x" : fmt::format("n{}", k - 1));
        return nodes;
    }

    std::vector<std::string> rangeShown() {
        settle();
        std::vector<std::string> ends;
        for (const QLineEdit* end : all<QLineEdit>("range"))
            if (window.parts().viewer->isAncestorOf(end)) ends.push_back(end->text().toStdString());
        return ends;
    }
};

TEST_F(AtAGlance, ASkipWireGoesRoundTheChainAndANodeGoesIntoTheWireThatIsPointedAt) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}},
            {"id": "a", "op": "identity", "inputs": ["x"]},
            {"id": "b", "op": "identity", "inputs": ["a"]},
            {"id": "sum", "op": "eltwise", "inputs": ["b"], "attrs": {"mode": "sum"}})");
    drag(outputAt("x"), inputAt("sum", 1));
    const QPainterPath skip = canvas.scene().wire(slot("sum"), 1)->path();
    for (int step = 0; step <= 100; ++step)
        for (const char* id : {"a", "b"})
            EXPECT_FALSE(canvas.scene().figure(slot(id)).box().contains(skip.pointAtPercent(step / 100.0)));
    doubleClick(inputAt("b", 0) - QPoint(24, 0));
    enter("relu");
    EXPECT_THAT(inputsOf("sum"), ElementsAre("b", "x"));
    EXPECT_THAT(inputsOf(inputsOf("b").at(0)), ElementsAre("a"));
}

TEST_F(AtAGlance, TwentyTidiedNodesKeepTheirShapesInASmallWindow) {
    window.resize(1366, 768);
    open(chainOf(19));
    press("Ctrl+L");
    EXPECT_EQ(detailAt(canvas.camera().zoom), Detail::Full);
    EXPECT_GT(canvas.scene().figure(slot("n18")).corner.y(), canvas.scene().figure(slot("x")).box().bottom());
}

TEST_F(AtAGlance, PanelsComeAndGo) {
    open();
    EXPECT_FALSE(window.parts().problems->isVisible());
    drag(outputAt("odd"), inputAt("sum", 1));
    EXPECT_TRUE(window.parts().problems->isVisible());
    press("Ctrl+J, Ctrl+B, Ctrl+Shift+B");
    QApplication::processEvents();
    EXPECT_EQ(canvas.width(), window.width());
    click(nodeAt("x"));
    press("V");
    QApplication::processEvents();
    EXPECT_EQ(window.parts().viewer->width(), window.width());
}

TEST_F(AtAGlance, TheRangeOfBrightnessIsShownAndCanBeFixed) {
    open();
    click(nodeAt("sum"));
    EXPECT_THAT(rangeShown(), ElementsAre("100", "347"));
    fillIn(all<QLineEdit>("range").at(0), "0");
    click(nodeAt("pool"));
    EXPECT_THAT(rangeShown(), ElementsAre("0", "347"));
}

TEST_F(AtAGlance, APhotoThatIsBrightenedKeepsItsRange) {
    open(
        R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 8, 8, 3], "fill": "ramp", "range": [0.1, 1.1]}})");
    click(nodeAt("x"));
    EXPECT_THAT(rangeShown(), ElementsAre("0", "1"));
}

TEST_F(AtAGlance, AShortSoftmaxIsNotNearlyBlack) {
    open(
        R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 12, 12], "fill": "ramp", "range": [0, 14.3]}},
            {"id": "weights", "op": "softmax", "inputs": ["x"]})");
    click(nodeAt("weights"));
    // Each row rises in steps of 0.1, so its largest weight is (1 - e^-0.1) / (1 - e^-1.2).
    EXPECT_THAT(rangeShown(), ElementsAre("0.0453", "0.136"));
}

TEST_F(AtAGlance, ScoresShowAsTheBestClassesWithTheirLabels) {
    openText(R"({"shapewire": 1, "labels": ["ant", "bee", "<b>cat"], "nodes": [
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 3], "values": [1, 0, 5]}},
        {"id": "scores", "op": "softmax", "inputs": ["x"]}]})");
    click(nodeAt("scores"));
    settle();
    std::vector<std::string> labels;
    for (const VectorView* view : window.findChildren<VectorView*>())
        for (const VectorView::Class& each : view->bestClasses()) labels.push_back(each.label.toStdString());
    EXPECT_THAT(labels, ElementsAre("<b>cat", "ant", "bee"));
}

TEST(NumberText, WritesWholeNumbersInFull) {
    EXPECT_EQ(numberText(6400, 2), "6400");
    EXPECT_EQ(numberText(0.12345, 2), "0.12");
}

TEST_F(AtAGlance, SeveralNodesAreEditedInOneStep) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 3]}},
            {"id": "a", "op": "softmax", "inputs": ["x"], "attrs": {"axis": 1}},
            {"id": "b", "op": "softmax", "inputs": ["a"]})");
    document.select({slot("a"), slot("b")});
    EXPECT_EQ(one<QLineEdit>("axis")->placeholderText(), "mixed");
    fillIn(one<QLineEdit>("axis"), "0");
    EXPECT_EQ(attribute("a", "axis") + attribute("b", "axis"), "00");
    EXPECT_EQ(document.history().count(), 1);
}

TEST_F(AtAGlance, TheTableSortsFollowsTheSelectionAndSavesAsText) {
    open();
    rename(document, slot("sum"), "=a,\"b\"");
    press("Ctrl+T");
    settle();
    auto* table = one<QTableView>("nodes");
    table->sortByColumn(4, Qt::AscendingOrder);
    // The pool gives 1×2×2×3 floats, and the others four times as many.
    EXPECT_EQ(table->model()->index(0, 4).data(), "48 B");
    table->selectRow(0);
    EXPECT_THAT(selectedIds(), ElementsAre("pool"));
    EXPECT_THAT(window.parts().table->csv(), HasSubstr("\n\"'=a,\"\"b\"\"\",\"eltwise\","));
}

TEST_F(AtAGlance, TheSummaryCountsAtTheTrialSizes) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["batch", "length", 4]}},
            {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [4, 5], "fill": "ones"}},
            {"id": "product", "op": "matmul", "inputs": ["x", "w"]})");
    const ModelSummary summary(graph());
    EXPECT_EQ(summary.parameters, 20);
    EXPECT_EQ(summary.arithmetic, 2 * 64 * 4 * 5);
    EXPECT_THAT(summary.details, testing::Contains(FactLine{"matmul", "1"}));
}

}  // namespace
}  // namespace sw::editor
