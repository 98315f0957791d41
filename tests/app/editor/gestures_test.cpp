#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPointingDevice>

#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Gestures : public EditorTest {
protected:
    /// An input and `count` identities, n0, n1, ..., one after another.
    void openChain(int count) {
        std::string nodes = R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}})";
        for (int k = 0; k < count; ++k)
            nodes += fmt::format(R"(, {{"id": "n{}", "op": "identity", "inputs": ["{}"]}})", k,
                                 k == 0 ? "x" : fmt::format("n{}", k - 1));
        openText(R"({"shapewire": 1, "editor": {"view": {"groups": false}}, "nodes": [)" + nodes + "]}");
    }

    void frameSumAndPool() {
        open();
        click(nodeAt("sum"));
        click(nodeAt("pool"), Qt::ShiftModifier);
        press("Ctrl+G");
        enter("<b>Head & tail");
    }

    Frame frame() const { return canvas.scene().frames().at(0); }
    QPoint titleAt() const { return inWindow(frame().handle().center()); }
    QPointF cornerOf(const std::string& id) const { return canvas.scene().figure(slot(id)).corner; }
    bool inView(const std::string& id) const { return canvas.camera().view(canvas.size()).contains(cornerOf(id)); }
};

TEST_F(Gestures, DeletingAndJoiningClosesTheGapInOneStep) {
    openChain(4);
    click(nodeAt("n0"));
    click(nodeAt("n1"), Qt::ShiftModifier);
    press("Ctrl+Del");
    EXPECT_EQ(graph().nodeCount(), 3);
    EXPECT_THAT(inputsOf("n2"), ElementsAre("x"));
    press("Ctrl+Z");
    EXPECT_THAT(inputsOf("n2"), ElementsAre("n1"));
    EXPECT_TRUE(document.history().isClean());
}

TEST_F(Gestures, AHugeSelectionMovesOnReleaseInOneStep) {
    openChain(300);
    click(nodeAt("n0"));
    press("Ctrl+A");
    const QPointF before = cornerOf("n299");
    const QPoint to = nodeAt("n0") + QPoint(0, 60);
    hold(nodeAt("n0"), to);
    EXPECT_EQ(cornerOf("n299"), before);
    release(to);
    EXPECT_NEAR(cornerOf("n299").y(), before.y() + 60 / canvas.camera().zoom, 1);
    press("Ctrl+Z");
    EXPECT_EQ(cornerOf("n299"), before);
}

TEST_F(Gestures, JoiningTakesAlongOnlyTheRowsThatNothingElseReads) {
    openFolded(sampleNodes + std::string(R"(, {"id": "again", "op": "bias_add", "inputs": ["pool", "b"]})"));
    click(nodeAt("sum"));
    press("Ctrl+Del");
    EXPECT_THAT(inputsOf("pool"), ElementsAre("x"));
    EXPECT_THAT(inputsOf("again"), ElementsAre("pool", "b"));
    click(nodeAt("again"));
    press("Ctrl+Del");
    EXPECT_EQ(graph().find("b"), nullptr);
}

TEST_F(Gestures, JoiningAcrossACycleLeavesAnOpenPort) {
    open(R"({"id": "a", "op": "identity", "inputs": ["a"]}, {"id": "b", "op": "identity", "inputs": ["a"]})");
    click(nodeAt("a"));
    press("Ctrl+Del");
    EXPECT_THAT(inputsOf("b"), IsEmpty());
}

TEST_F(Gestures, ABypassIsShownSavedExportedAndTakenBack) {
    openFolded(sampleNodes + std::string(R"(, {"id": "y", "op": "output", "inputs": ["sum"]})"));
    const std::string before = formatGraph(graph());
    click(nodeAt("sum"));
    press("M");
    EXPECT_EQ(document.history().count(), 1);
    EXPECT_EQ(canvas.scene().figure(slot("sum")).caption, "bypassed eltwise");
    EXPECT_EQ(viewed().at(5).real(), 5);
    saveGraph(graph(), scratch / "bypassed.onnx");
    for (const NodePtr& node : openGraph(scratch / "bypassed.onnx").nodes()) EXPECT_NE(node->op, "eltwise");

    press("Ctrl+S");
    waitForFiles();
    openFile(scratch / "graph.json");
    click(nodeAt("sum"));
    press("M");
    EXPECT_EQ(formatGraph(graph()), before);
    EXPECT_EQ(viewed().at(5).real(), 305);
}

TEST_F(Gestures, ABypassedNodeFollowsItsSourcesThroughRenameAndDelete) {
    open();
    click(nodeAt("sum"));
    press("M");
    click(nodeAt("b"));
    press("F2");
    enter("bias");
    click(nodeAt("sum"));
    press("M");
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x", "bias"));
    press("M");
    click(nodeAt("bias"));
    press("Del");
    click(nodeAt("sum"));
    press("M");
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x"));
}

TEST_F(Gestures, AStrokeCutsTheWiresThatItCrossesInOneStep) {
    open();
    const QPoint from = inputAt("sum", 0) + QPoint(-14, -150);
    const QPoint to = inputAt("sum", 1) + QPoint(-14, 150);
    QTest::mousePress(window.windowHandle(), Qt::RightButton, Qt::ControlModifier, from);
    QTest::mouseMove(window.windowHandle(), to);
    QTest::mouseRelease(window.windowHandle(), Qt::RightButton, Qt::ControlModifier, to);
    EXPECT_THAT(inputsOf("sum"), IsEmpty());
    EXPECT_THAT(inputsOf("pool"), ElementsAre("sum"));
    press("Ctrl+Z");
    EXPECT_THAT(inputsOf("sum"), ElementsAre("x", "b"));
}

TEST_F(Gestures, TheKeyboardCutsTheSelectionLoose) {
    openChain(4);
    click(nodeAt("n0"));
    click(nodeAt("n1"), Qt::ShiftModifier);
    press("Ctrl+K");
    EXPECT_THAT(inputsOf("n0"), IsEmpty());
    EXPECT_THAT(inputsOf("n1"), ElementsAre("n0"));
    EXPECT_THAT(inputsOf("n2"), IsEmpty());
    EXPECT_EQ(document.history().count(), 1);
}

TEST_F(Gestures, AFrameIsTitledInOneStepSavedAndDrawn) {
    frameSumAndPool();
    EXPECT_EQ(document.history().count(), 1);
    press("Ctrl+S");
    waitForFiles();
    openFile(scratch / "graph.json");
    EXPECT_EQ(frame().text, "<b>Head & tail");
    EXPECT_TRUE(frame().box.contains(canvas.scene().figure(slot("pool")).box()));
    chooseNext(scratch / "a.svg");
    trigger("SVG Picture…");
    EXPECT_THAT(readFile(scratch / "a.svg"), HasSubstr("&lt;b&gt;Head &amp; tail"));
}

TEST_F(Gestures, AFrameMovesWithItsContentsAndIsResizedRetitledAndDeleted) {
    frameSumAndPool();
    const QPointF inside = cornerOf("sum");
    const QPointF outside = cornerOf("x");
    const QRectF box = frame().box;
    drag(titleAt(), titleAt() + QPoint(40, 24));
    EXPECT_EQ(cornerOf("sum"), inside + QPointF(40, 24));
    EXPECT_EQ(cornerOf("x"), outside);
    const QPoint grip = inWindow(frame().grip().center());
    drag(grip, grip + QPoint(20, 40));
    EXPECT_EQ(frame().box, box.adjusted(40, 24, 60, 64));
    EXPECT_EQ(document.history().count(), 3);

    press("Esc");
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, titleAt());
    enter("Stem");
    EXPECT_EQ(frame().text, "Stem");
    press("Del");
    EXPECT_THAT(canvas.scene().frames(), IsEmpty());
    EXPECT_TRUE(graph().extras().empty());
    EXPECT_EQ(graph().nodeCount(), 5);
}

TEST_F(Gestures, AFrameIsCopiedWithAllOfItsNodesButNotWithSome) {
    frameSumAndPool();
    const Frame original = frame();
    press("Ctrl+D");
    ASSERT_EQ(canvas.scene().frames().size(), 2);
    EXPECT_EQ(canvas.scene().frames()[1].text, original.text);
    EXPECT_EQ(cornerOf("sum_2") - canvas.scene().frames()[1].box.topLeft(), cornerOf("sum") - original.box.topLeft());
    EXPECT_FALSE(canvas.scene().frames()[1].box.intersects(original.box));
    press("Ctrl+X");
    EXPECT_EQ(canvas.scene().frames().size(), 1);
    EXPECT_EQ(graph().nodeCount(), 5);
    press("Ctrl+V");
    EXPECT_EQ(canvas.scene().frames().size(), 2);
    EXPECT_THAT(inputsOf("pool_2"), ElementsAre("sum_2"));
    press("Ctrl+Z");

    press("F");
    click(nodeAt("sum"));
    press("Ctrl+D");
    EXPECT_EQ(graph().nodeCount(), 6);
    EXPECT_EQ(canvas.scene().frames().size(), 1);
}

TEST_F(Gestures, ANoteIsCutAndPastedAlone) {
    open();
    press("Ctrl+G");
    enter("Remember");
    press("Ctrl+X");
    EXPECT_THAT(canvas.scene().frames(), IsEmpty());
    press("Ctrl+V");
    EXPECT_EQ(frame().text, "Remember");
    EXPECT_EQ(graph().nodeCount(), 5);
}

TEST_F(Gestures, RenamingSeveralNodesSaysWhyNot) {
    open();
    press("Ctrl+A");
    press("F2");
    EXPECT_THAT(one<QLabel>("hint")->text().toStdString(), HasSubstr("one node"));
    press("Esc");
    EXPECT_THAT(all<QLabel>("hint"), IsEmpty());
}

TEST_F(Gestures, ANoteIsWrittenMovedAndResizedByKeysAlone) {
    open();
    press("Ctrl+G");
    enter(QString("A long remark. ").repeated(8));
    const Frame note = frame();
    EXPECT_TRUE(note.isNote);
    EXPECT_GE(note.box.height() + 1, heightOfText(note));
    press("Esc");
    press("G");
    press("Shift+Right");
    press("Ctrl+Shift+Down");
    EXPECT_EQ(frame().box, note.box.adjusted(16, 0, 16, 16));
    press("F2");
    enter("Short");
    EXPECT_EQ(frame().text, "Short");
    EXPECT_EQ(document.history().count(), 4);
}

TEST_F(Gestures, FramesThatMakeNoSenseAreKeptButNotShown) {
    writeFile(scratch / "odd.json", R"({"shapewire": 1, "nodes": [], "editor": {"frames": [7, {"title": "no box"},
        {"title": "short", "box": [1]}, {"note": "fine", "box": [0, 0, -5, 1e300], "colour": "red"}]}})");
    openFile(scratch / "odd.json");
    ASSERT_EQ(canvas.scene().frames().size(), 1);
    press("G");
    press("F2");
    enter("changed");
    EXPECT_THAT(formatGraph(graph()), testing::AllOf(HasSubstr("no box"), HasSubstr("red"), HasSubstr("changed")));
}

TEST_F(Gestures, TidyingKeepsAFrameAroundItsNodes) {
    frameSumAndPool();
    const QRectF box = frame().box;
    drag(titleAt(), titleAt() + QPoint(40, 120));
    press("Ctrl+L");
    EXPECT_EQ(frame().box, box);
    EXPECT_EQ(document.history().count(), 3);
}

TEST_F(Gestures, TidyingASelectionLeavesTheRestAlone) {
    openChain(3);
    drag(nodeAt("n1"), nodeAt("n1") + QPoint(0, 200));
    drag(nodeAt("n2"), nodeAt("n2") + QPoint(0, 200));
    const QPointF stray = cornerOf("n2");
    click(nodeAt("n0"));
    click(nodeAt("n1"), Qt::ShiftModifier);
    press("Ctrl+L");
    EXPECT_EQ(cornerOf("n1").y(), cornerOf("n0").y());
    EXPECT_EQ(cornerOf("n2"), stray);
}

TEST_F(Gestures, FindKnowsIdsOperatorsAndAttributes) {
    open();
    for (const auto& [query, id] : {std::pair("x", "x"), {"ELTW", "sum"}, {"kernel=2,2 max", "pool"}}) {
        press("Ctrl+F");
        enter(query);
        EXPECT_THAT(selectedIds(), ElementsAre(id)) << query;
    }
    press("Ctrl+F");
    enter("nothing like it");
    EXPECT_EQ(one<QListWidget>("search")->count(), 0);
    one<QLineEdit>("search")->setText("constant");
    press("Down");
    press("Return");
    EXPECT_THAT(selectedIds(), ElementsAre("odd"));
    press("Ctrl+F");
    one<QLineEdit>("search")->setText("constant");
    press("Shift+Return");
    EXPECT_THAT(selectedIds(), UnorderedElementsAre("b", "odd"));
}

TEST_F(Gestures, APinchZoomsAtTheFingersAndKeysPan) {
    open();
    const QPoint at = nodeAt("x");
    QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, at, at,
                              window.mapToGlobal(at), 0.5, {});
    QApplication::sendEvent(window.windowHandle(), &pinch);
    EXPECT_DOUBLE_EQ(canvas.camera().zoom, 1.5);
    EXPECT_LE((nodeAt("x") - at).manhattanLength(), 2);
    const QPoint zoomed = nodeAt("x");
    press("Ctrl+Right");
    EXPECT_NEAR(nodeAt("x").x(), zoomed.x() - 160, 1);
}

TEST_F(Gestures, TheMinimapMovesTheViewWhileSomethingIsOutOfIt) {
    openChain(500);
    const QPoint middle = centreOf(one<QWidget>("minimap"));
    click(middle);
    EXPECT_TRUE(inView("n250"));
    drag(middle, middle + QPoint(41, 0));
    EXPECT_GT(canvas.camera().view(canvas.size()).left(), cornerOf("n350").x());
    press("Ctrl+M");
    EXPECT_THAT(all<QWidget>("minimap"), IsEmpty());
    press("Ctrl+M");
    EXPECT_EQ(all<QWidget>("minimap").size(), 1);
    press("F");
    EXPECT_THAT(all<QWidget>("minimap"), IsEmpty());
}

TEST_F(Gestures, ADistantViewOfManyNodesFollowsFaultsAndTheSelection) {
    openChain(500);
    press("F");
    const auto pixelsOf = [this](const QColor& colour) {
        const QImage picture = canvas.grab().toImage();
        const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
        return std::count(pixels, pixels + picture.width() * picture.height(), colour.rgb());
    };
    EXPECT_GT(pixelsOf(canvas.theme().wire), canvas.width());
    EXPECT_EQ(pixelsOf(canvas.theme().accent), 0);
    document.select({slot("n250")});
    EXPECT_GT(pixelsOf(canvas.theme().accent), 0);
    press("Del");
    EXPECT_GT(pixelsOf(canvas.theme().error), 0);
    EXPECT_EQ(canvas.scene().figure(slot("n499")).state, NodeFigure::State::Blocked);
    press("Ctrl+Z");
    EXPECT_EQ(pixelsOf(canvas.theme().error), 0);
    EXPECT_EQ(shapeOf("n499"), "2");
}

}  // namespace
}  // namespace sw::editor
