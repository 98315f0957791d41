#include <QClipboard>
#include <QLabel>
#include <random>

#include <QMenu>
#include <QMenuBar>
#include <QTest>
#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using OnCanvas = EditorTest;

TEST_F(OnCanvas, ClicksAndTheRubberBandSelect) {
    open();
    click(nodeAt("x"));
    click(nodeAt("pool"), Qt::ShiftModifier);
    EXPECT_THAT(selectedIds(), UnorderedElementsAre("x", "pool"));
    click(nodeAt("x"), Qt::ShiftModifier);
    EXPECT_THAT(selectedIds(), ElementsAre("pool"));
    drag(inWindow(canvas.scene().figure(slot("x")).corner - QPointF(20, 20)), nodeAt("sum"));
    EXPECT_THAT(selectedIds(), UnorderedElementsAre("x", "sum"));
    click(emptySpot());
    EXPECT_TRUE(selectedIds().empty());
}

TEST_F(OnCanvas, ADragMovesTheSelectionInOneStepAndEscapeTakesItBack) {
    open();
    const std::string before = formatGraph(graph());
    const QPoint pool = nodeAt("pool");
    press("Ctrl+A");
    drag(nodeAt("x"), nodeAt("x") + QPoint(40, 24));
    EXPECT_EQ(nodeAt("pool"), pool + QPoint(40, 24));
    hold(nodeAt("x"), emptySpot());
    press("Esc");
    release(emptySpot());
    EXPECT_EQ(nodeAt("pool"), pool + QPoint(40, 24));
    EXPECT_EQ(document.history().count(), 1);
    press("Ctrl+Z");
    EXPECT_EQ(formatGraph(graph()), before);
    press("Ctrl+Shift+Z");
    EXPECT_EQ(nodeAt("pool"), pool + QPoint(40, 24));
}

TEST_F(OnCanvas, DeletingANodeInMidGestureEndsTheGesture) {
    open();
    const std::string before = formatGraph(graph());
    click(nodeAt("sum"));
    const QPoint target = inputAt("pool", 0);
    hold(outputAt("sum"), target);
    press("Del");
    release(target);
    EXPECT_EQ(graph().find("sum"), nullptr);
    EXPECT_TRUE(inputsOf("pool").empty());
    press("Ctrl+Z");
    EXPECT_EQ(formatGraph(graph()), before);
}

TEST_F(OnCanvas, RenamingKeepsWiresAndRefusesATakenName) {
    open();
    click(nodeAt("sum"));
    press("F2");
    enter("pool");
    EXPECT_THAT(one<QLabel>("hint")->text().toStdString(), HasSubstr("already in use"));
    press("Ctrl+A");
    enter("<b>total</b>");
    EXPECT_THAT(inputsOf("pool"), ElementsAre("<b>total</b>"));
    EXPECT_THAT(selectedIds(), ElementsAre("<b>total</b>"));
    EXPECT_TRUE(canvas.hasFocus());
    for (const QLabel* label : window.findChildren<QLabel*>()) EXPECT_EQ(label->textFormat(), Qt::PlainText);
}

TEST_F(OnCanvas, CopiesKeepTheirInnerWiresAndTheirSources) {
    open();
    click(nodeAt("sum"));
    click(nodeAt("pool"), Qt::ShiftModifier);
    press("Ctrl+C");
    EXPECT_EQ(parseGraph(QApplication::clipboard()->text().toStdString(), {}).nodeCount(), 2);
    press("Ctrl+V");
    EXPECT_THAT(inputsOf("sum_2"), ElementsAre("x", "b"));
    EXPECT_THAT(inputsOf("pool_2"), ElementsAre("sum_2"));
    press("Ctrl+X");
    EXPECT_EQ(graph().nodeCount(), 5);
    click(nodeAt("pool"));
    press("Ctrl+D");
    EXPECT_THAT(inputsOf("pool_2"), ElementsAre("sum"));
}

TEST_F(OnCanvas, ADuplicateCoversNoOtherNode) {
    open();
    for (int copy = 0; copy < 2; ++copy) {
        press("F");
        click(nodeAt("pool"));
        press("Ctrl+D");
    }
    EXPECT_THAT(canvas.scene().nodesIn(canvas.scene().figure(slot("pool_3")).box()), ElementsAre(slot("pool_3")));
}

TEST_F(OnCanvas, PastedTextNeedsNoPositionsButMustBeAGraph) {
    QApplication::clipboard()->setText(R"({"shapewire": 1, "nodes": [)" + QString(sampleNodes) + "]}");
    press("Ctrl+V");
    EXPECT_EQ(shapeOf("pool"), "1×2×2×3");
    EXPECT_LT(nodeAt("sum").x(), nodeAt("pool").x());
    QApplication::clipboard()->setText("a shopping list");
    answerNext(QMessageBox::Ok);
    press("Ctrl+V");
    EXPECT_THAT(lastMessage, HasSubstr("no graph"));
    EXPECT_EQ(document.history().count(), 1);
}

TEST_F(OnCanvas, TheViewPansZoomsAtThePointerAndFits) {
    open();
    const QPoint home = nodeAt("sum");
    drag(home, home + QPoint(60, 20), Qt::MiddleButton);
    QTest::keyPress(window.windowHandle(), Qt::Key_Space);
    drag(nodeAt("sum"), nodeAt("sum") + QPoint(20, 20));
    QTest::keyRelease(window.windowHandle(), Qt::Key_Space);
    const QPoint panned = home + QPoint(80, 40);
    EXPECT_EQ(nodeAt("sum"), panned);

    QWheelEvent wheel(panned, window.mapToGlobal(panned), {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(window.windowHandle(), &wheel);
    EXPECT_DOUBLE_EQ(canvas.camera().zoom, 1.2);
    EXPECT_LE((nodeAt("sum") - panned).manhattanLength(), 2);
    press("F");
    EXPECT_EQ(nodeAt("sum"), home);
    EXPECT_TRUE(document.history().isClean());
}

TEST_F(OnCanvas, TidyPutsAStrayNodeBackInLine) {
    open();
    const Position laidOut = *graph().position(slot("sum"));
    drag(nodeAt("sum"), emptySpot());
    press("Ctrl+L");
    EXPECT_EQ(*graph().position(slot("sum")), laidOut);
}

TEST_F(OnCanvas, FaultyNodesOfEveryKindArePaintedAtEveryZoom) {
    open(R"({"id": "a", "op": "mystery", "inputs": ["b", null, "gone", ["b", 7]], "attrs": {"k": {"deep": [1]}}},
            {"id": "b", "op": "pool", "inputs": ["a", "b"], "attrs": {"kernel": [[], "x"], "ceil_mode": 3}})");
    for (const double zoom : {1.0, 0.3, 0.1}) {
        for (const char* id : {"a", "b"}) {
            document.select({slot(id)});
            canvas.setCamera(Camera{{}, zoom}.centredOn(canvas.scene().figure(slot(id)).corner, canvas.size()));
            settle();
            const QImage picture = canvas.grab().toImage();
            const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
            EXPECT_GT(std::count(pixels, pixels + picture.width() * picture.height(), canvas.theme().error.rgb()), 0);
        }
    }
}

TEST(SpatialIndexTest, FindsWhatAScanFinds) {
    std::mt19937 random(7);
    const auto randomRect = [&] {
        const auto length = [&] { return std::ldexp(1.0, static_cast<int>(random() % 16)); };
        const auto place = [&] { return static_cast<double>(random() % 20000) - 10000; };
        return QRectF{place(), place(), length(), length()};
    };
    SpatialIndex index;
    std::map<int, QRectF> rects;
    for (int step = 0; step < 2000; ++step) {
        const int id = static_cast<int>(random() % 400);
        if (step % 5 == 0) {
            index.remove(id);
            rects.erase(id);
        } else {
            index.put(id, rects[id] = randomRect());
        }
        const QRectF area = randomRect();
        std::vector<int> scanned;
        for (const auto& [item, rect] : rects)
            if (rect.intersects(area)) scanned.push_back(item);
        ASSERT_EQ(index.within(area), scanned);
    }
}

TEST_F(EditorTest, ArrowsInAnOpenMenuLeaveTheSelectionAlone) {
    open();
    click(nodeAt("sum"));
    QMenu* edit = window.findChild<QMenuBar*>()->actions()[1]->menu();
    edit->popup(window.mapToGlobal(QPoint(40, 20)));
    for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Up, Qt::Key_Left}) QTest::keyClick(window.windowHandle(), key);
    edit->close();
    EXPECT_EQ(selectedIds(), std::vector<std::string>{"sum"});
}

TEST_F(EditorTest, UndoingAnAddSelectsWhatWasSelectedBefore) {
    open();
    click(nodeAt("pool"));
    press("Tab");
    enter("softmax");
    press("Ctrl+Z");
    EXPECT_EQ(selectedIds(), std::vector<std::string>{"pool"});
    press("Ctrl+Y");
    EXPECT_EQ(selectedIds(), std::vector<std::string>{"softmax"});
}

}  // namespace
}  // namespace sw::editor
