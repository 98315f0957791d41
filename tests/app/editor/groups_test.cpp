#include <QListWidget>
#include <QTreeWidget>

#include "app/editor/document/editing.h"
#include "app/editor/panels/outline_panel.h"
#include "app/editor/panels/problems_panel.h"
#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"
#include "tests/support/graphs.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class InGroups : public EditorTest {
protected:
    std::vector<std::string> boxNames() const {
        std::vector<std::string> names;
        for (const Slot box : document.shown().boxes()) names.push_back(canvas.scene().figure(box).name.toStdString());
        return names;
    }

    const NodeFigure& boxNamed(const std::string& name) const {
        const std::vector<std::string> names = boxNames();
        return canvas.scene().figure(document.shown().boxes().at(std::ranges::find(names, name) - names.begin()));
    }

    QPoint boxAt(const std::string& name) const {
        QApplication::processEvents();
        return inWindow(boxNamed(name).corner + QPointF(40, 14));
    }

    std::string breadcrumb() const { return one<QWidget>("breadcrumb")->accessibleName().toStdString(); }

    void find(const QString& query) {
        press("Ctrl+F");
        enter(query);
    }

    std::vector<double> viewedValues() {
        const Tensor tensor = viewed();
        std::vector<double> values(tensor.count());
        for (int64_t k = 0; k < tensor.count(); ++k) values[k] = tensor.at(k).real();
        return values;
    }
};

TEST_F(InGroups, AModelOpensAsItsTopGroupsAndLeavesTheCanvasMostOfASmallWindow) {
    window.resize(1366, 768);
    openFolded(test::layeredNodes());
    settle();
    EXPECT_THAT(boxNames(), UnorderedElementsAre("x", "stem", "layer ×6", "y"));
    EXPECT_EQ(boxNamed("layer ×6").amount, "48");
    EXPECT_EQ(boxNamed("layer ×6").outputs.at(0).shape, "4×8");
    EXPECT_GE(3 * canvas.width() * canvas.height(), 2 * window.width() * window.height());
    EXPECT_TRUE(canvas.camera().view(canvas.size()).contains(canvas.scene().boundsOf(document.shown().boxes())));
}

TEST_F(InGroups, ADoubleClickEntersAndEscapeLeavesAndNeitherIsAnEdit) {
    openFolded(test::layeredNodes());
    doubleClick(boxAt("layer ×6"));
    doubleClick(boxAt("layer.1"));
    EXPECT_EQ(breadcrumb(), "graph › layer › 1");
    EXPECT_THAT(boxNames(), UnorderedElementsAre("in", "attn", "mlp", "add", "out"));
    press("Esc");
    EXPECT_EQ(breadcrumb(), "graph › layer");
    press("Return");
    EXPECT_EQ(breadcrumb(), "graph › layer › 1");
    click(one<QWidget>("breadcrumb")->mapTo(&window, QPoint(24, 12)));
    EXPECT_EQ(breadcrumb(), "graph");
    EXPECT_EQ(document.history().count(), 0);
}

TEST_F(InGroups, TheOutlineEntersAGroup) {
    openFolded(test::layeredNodes());
    const QTreeWidget& outline = *window.parts().outline;
    ASSERT_TRUE(QTest::qWaitFor([&] { return outline.topLevelItemCount() == 4; }));
    click(outline.viewport()->mapTo(&window, outline.visualItemRect(outline.topLevelItem(1)).center()));
    EXPECT_EQ(breadcrumb(), "graph › stem");
}

TEST_F(InGroups, UnfoldingKeepsWhatStandsBeforeAndFoldingPutsAllBack) {
    openFolded(test::layeredNodes());
    const QPointF first = boxNamed("x").corner;
    const QPointF last = boxNamed("y").corner;
    click(boxAt("stem"));
    press("U");
    EXPECT_THAT(boxNames(), UnorderedElementsAre("x", "norm", "act", "layer ×6", "y"));
    EXPECT_EQ(boxNamed("x").corner, first);
    EXPECT_GT(boxNamed("layer ×6").corner.x(), boxNamed("act").box().right());
    press("Shift+U");
    EXPECT_THAT(boxNames(), UnorderedElementsAre("x", "stem", "layer ×6", "y"));
    EXPECT_EQ(boxNamed("y").corner, last);
    press("Ctrl+Z");
    EXPECT_THAT(boxNames(), testing::Contains("norm"));
}

TEST_F(InGroups, FindOpensWhatItMustAndShowsTheValue) {
    openFolded(test::layeredNodes(12));
    find("layer.0 softmax");
    EXPECT_EQ(breadcrumb(), "graph › layer › 0 › attn");
    EXPECT_THAT(selectedIds(), ElementsAre("/layer.0/attn/map"));
    // A row of the count is k, k + 1, ..., so its last weight is e^7 over the sum of e^0 to e^7.
    EXPECT_NEAR(viewedValues().at(7), std::exp(7) * (std::exp(1) - 1) / (std::exp(8) - 1), 1e-6);
    find("layer.1");
    EXPECT_EQ(breadcrumb(), "graph › layer › 1");
}

TEST_F(InGroups, AClosedGroupShowsAFaultWithinAndUndoGoesBackThere) {
    openFolded(test::layeredNodes());
    find("layer.2 softmax");
    press("Del");
    press("Esc, Esc, Esc");
    EXPECT_EQ(breadcrumb(), "graph");
    EXPECT_EQ(boxNamed("layer ×6").state, NodeFigure::State::Error);
    press("Ctrl+Z");
    EXPECT_EQ(breadcrumb(), "graph › layer › 2 › attn");
    EXPECT_EQ(document.inference().errorCount(), 0);
}

TEST_F(InGroups, TheViewAndANewNodesGroupAreSaved) {
    openFolded(test::layeredNodes());
    find("layer.3 softmax");
    press("Tab");
    enter("sigmoid");
    const std::vector<std::string> shown = boxNames();
    const QPointF corner = boxNamed("mix").corner;
    press("Ctrl+S");
    waitForFiles();
    openFile(scratch / "graph.json");
    EXPECT_EQ(breadcrumb(), "graph › layer.3 › attn");
    EXPECT_THAT(boxNames(), testing::UnorderedElementsAreArray(shown));
    EXPECT_EQ(boxNamed("mix").corner, corner);
}

TEST_F(InGroups, GroupsCanBeTurnedOff) {
    openFolded(test::layeredNodes());
    press("Ctrl+Shift+G");
    EXPECT_EQ(boxNames().size(), 4 + 6 * 6);
    press("Ctrl+Z");
    EXPECT_EQ(boxNames().size(), 4);
}

TEST_F(InGroups, EachCopyOfABlockShowsItsOwnValues) {
    openText(test::repeatedBlockFile);
    doubleClick(boxAt("stage"));
    click(boxAt("sum"));
    EXPECT_THAT(viewedValues(), ElementsAre(2, 4));
    press("Alt+Right, Alt+Right");
    EXPECT_EQ(breadcrumb(), "graph › stage · 2");
    click(boxAt("sum"));
    EXPECT_THAT(viewedValues(), ElementsAre(8, 16));
}

TEST_F(InGroups, AnEditInABlockChangesEveryUseAndIsUndoneFromOutside) {
    openText(test::repeatedBlockFile);
    doubleClick(boxAt("stage"));
    changeAttribute(document, {"sum"}, "mode", "prod");
    press("Esc");
    EXPECT_THAT(selectedIds(), ElementsAre("stage"));
    EXPECT_THAT(viewedValues(), ElementsAre(1, 256));
    press("Ctrl+S");
    waitForFiles();
    EXPECT_EQ(readGraphFile(scratch / "graph.json").blocks().at("twice")->find("sum")->attrs["mode"], "prod");
    press("Ctrl+Z");
    EXPECT_EQ(breadcrumb(), "graph › stage · 0");
    press("Esc");
    EXPECT_THAT(viewedValues(), ElementsAre(8, 16));
}

TEST_F(InGroups, AFaultInABlockIsListedOutsideAndLeadsInside) {
    openText(test::repeatedBlockFile);
    doubleClick(boxAt("stage"));
    changeAttribute(document, {"sum"}, "mode", "nonsense");
    press("Esc");
    ASSERT_THAT(listedProblems(), testing::Contains(HasSubstr("stage/0/sum")));
    QApplication::processEvents();
    click(window.parts().problems->findChild<QListWidget*>()->mapTo(&window, QPoint(60, 12)));
    EXPECT_THAT(selectedIds(), ElementsAre("sum"));
}

TEST_F(InGroups, ABranchThatIsNotTakenCanBeEnteredAndShowsItsValues) {
    openText(R"({"shapewire": 1,
        "blocks": {
            "same": {"nodes": [{"id": "in", "op": "input"}, {"id": "out", "op": "output", "inputs": ["in"]}]},
            "negated": {"nodes": [{"id": "in", "op": "input"},
                                  {"id": "minus", "op": "unary", "inputs": ["in"], "attrs": {"mode": "neg"}},
                                  {"id": "out", "op": "output", "inputs": ["minus"]}]}},
        "nodes": [
            {"id": "flag", "op": "input", "attrs": {"dtype": "bool", "shape": [], "values": [true]}},
            {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 2]}},
            {"id": "choice", "op": "if", "inputs": ["flag", "x"], "attrs": {"then": "same", "else": "negated"}}]})");
    doubleClick(boxAt("choice"));
    press("Alt+Right");
    EXPECT_EQ(breadcrumb(), "graph › choice · else");
    click(boxAt("minus"));
    EXPECT_THAT(viewedValues(), ElementsAre(-1, -2));
}

}  // namespace
}  // namespace sw::editor
