#include <QLineEdit>

#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;

class Folding : public EditorTest {
protected:
    void SetUp() override {
        EditorTest::SetUp();
        openFolded();
    }

    std::string rowText() const {
        const auto& row = canvas.scene().figure(slot("sum")).inputs.at(1).folded;
        return row ? row->summary.toStdString() : "no row";
    }
};

TEST_F(Folding, AConstantIsSelectedViewedAndEditedInItsRow) {
    EXPECT_EQ(rowText(), "= 100, 200, 300");
    EXPECT_FALSE(document.shown().isFolded(slot("odd")));
    drag(nodeAt("sum"), nodeAt("sum") + QPoint(10, 60));
    click(nodeAt("b"));
    ASSERT_THAT(selectedIds(), ElementsAre("b"));
    fillIn(all<QLineEdit>("values").at(1), "7");
    EXPECT_EQ(rowText(), "= 100, 7, 300");
    EXPECT_TRUE(viewed() == Tensor::of(DType::Float32, {3}, {100, 7, 300}));
    fillIn(all<QLineEdit>("shape").at(0), "4");
    EXPECT_EQ(rowText(), "has an error");
}

TEST_F(Folding, TheKeyboardReachesARowAndUnfoldsAndFoldsIt) {
    click(nodeAt("sum"));
    press("Down");
    ASSERT_THAT(selectedIds(), ElementsAre("b"));
    press("U");
    EXPECT_EQ(rowText(), "no row");
    EXPECT_THAT(canvas.scene().nodesIn(canvas.scene().figure(slot("b")).box()), ElementsAre(slot("b")));
    press("U");
    EXPECT_EQ(rowText(), "= 100, 200, 300");
    press("Ctrl+Z");
    EXPECT_TRUE(canvas.scene().wire(slot("sum"), 1).has_value());
}

TEST_F(Folding, OnlyARowThatIsDraggedByItselfComesOut) {
    press("Ctrl+A");
    drag(nodeAt("x"), nodeAt("x") + QPoint(20, 20));
    press("Shift+Down");
    press("Ctrl+L");
    EXPECT_TRUE(document.shown().isFolded(slot("b")));
    press("Esc");
    drag(nodeAt("b"), emptySpot());
    EXPECT_EQ(rowText(), "no row");
    press("Ctrl+Z");
    EXPECT_EQ(rowText(), "= 100, 200, 300");
}

TEST_F(Folding, AConstantThatLosesItsReaderBecomesANode) {
    const std::string before = formatGraph(graph());
    drag(outputAt("x"), nodeAt("b"));
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x", "x"));
    EXPECT_THAT(canvas.scene().nodesIn(canvas.scene().figure(slot("b")).box()), ElementsAre(slot("b")));
    press("Ctrl+Z");
    EXPECT_EQ(formatGraph(graph()), before);
    EXPECT_EQ(rowText(), "= 100, 200, 300");
}

TEST_F(Folding, ANodeTakesItsRowsAlongWhenCopiedOrDeleted) {
    click(nodeAt("sum"));
    press("Ctrl+D");
    EXPECT_THAT(inputsOf("sum_2"), ElementsAre("x", "b_2"));
    EXPECT_TRUE(document.shown().isFolded(slot("b_2")));
    press("Del");
    EXPECT_EQ(graph().nodeCount(), 5);
}

TEST_F(Folding, ASharedConstantIsARowOfEachReaderAndGoesWithTheLast) {
    openFolded(std::string(sampleNodes) + R"(, {"id": "again", "op": "bias_add", "inputs": ["pool", "b"]})");
    const auto otherRow = [this] { return *canvas.scene().figure(slot("again")).inputs.at(1).folded; };
    EXPECT_TRUE(otherRow().shared);
    click(inWindow(canvas.scene().figure(slot("again")).rowAt(1).center()));
    fillIn(all<QLineEdit>("values").at(0), "1");
    EXPECT_EQ(rowText(), "= 1, 200, 300");
    click(nodeAt("sum"));
    press("Del");
    EXPECT_FALSE(otherRow().shared);
    EXPECT_EQ(canvas.scene().figure(slot("b")).box(), canvas.scene().figure(slot("again")).rowAt(1));
    click(nodeAt("again"));
    press("Del");
    EXPECT_EQ(graph().find("b"), nullptr);
}

}  // namespace
}  // namespace sw::editor
