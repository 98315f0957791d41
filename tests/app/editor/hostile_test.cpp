#include <QAbstractButton>
#include <QDialog>
#include <QLabel>
#include <QTextDocument>
#include <QTimer>
#include <random>

#include "core/formats/graph/graph_file.h"
#include "core/outline/view_state.h"
#include "tests/app/editor/editor_test.h"
#include "tests/support/graphs.h"

namespace sw::editor {
namespace {

using Hostile = EditorTest;

TEST_F(Hostile, AResultLargerThanMemoryIsAProblemAndTheRestGoesOn) {
    open(sampleNodes + std::string(R"(,
        {"id": "column", "op": "input", "attrs": {"dtype": "float32", "shape": [2000000, 1], "fill": "ones"}},
        {"id": "row", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 2000000], "fill": "ones"}},
        {"id": "outer", "op": "eltwise", "inputs": ["column", "row"], "attrs": {"mode": "prod"}})"));
    click(nodeAt("pool"));
    EXPECT_EQ(viewed().dims(), (Dims{1, 2, 2, 3}));
    EXPECT_THAT(listedProblems(), testing::Contains(testing::ContainsRegex("outer.* needs 14.6 TiB")));
}

/// What a label or a tooltip would show, if Qt takes it for markup.
QString shownText(const QString& text, Qt::TextFormat format) {
    if (format == Qt::PlainText || (format == Qt::AutoText && !Qt::mightBeRichText(text))) return text;
    QTextDocument document;
    document.setHtml(text);
    return document.toPlainText();
}

TEST_F(Hostile, IdsThatLookLikeMarkupStayText) {
    const std::string id = R"(<b>"odd"&\)";
    open(R"({"id": "<b>\"odd\"&\\", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 2, 2, 3]}},
            {"id": "=1+1", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 3, 2, 2]}},
            {"id": "fine", "op": "activation", "inputs": ["<b>\"odd\"&\\"], "attrs": {"mode": "relu"}},
            {"id": "sum", "op": "eltwise", "inputs": ["<b>\"odd\"&\\", "=1+1"], "attrs": {"mode": "sum"}})");
    int mentions = 0;
    const auto expectWhole = [&](const QString& text, Qt::TextFormat format) {
        if (!text.contains("odd")) return;
        ++mentions;
        EXPECT_THAT(shownText(text, format).toStdString(), testing::ContainsRegex(R"(<b>\\?"odd\\?"&)"))
            << text.toStdString();
    };
    press("O, 2");
    for (const std::string& selected : {id, std::string("fine"), std::string("sum")}) {
        click(nodeAt(selected));
        settle();
        for (const QWidget* widget : window.findChildren<QWidget*>()) {
            expectWhole(widget->toolTip(), Qt::AutoText);
            if (const auto* label = qobject_cast<const QLabel*>(widget))
                expectWhole(label->text(), label->textFormat());
            if (const auto* button = qobject_cast<const QAbstractButton*>(widget);
                button && button->text().contains("odd")) {
                EXPECT_TRUE(button->text().contains("&&"))
                    << "a single & is a shortcut: " << button->text().toStdString();
            }
        }
    }
    EXPECT_GT(mentions, 0);
}

class RandomGestures : public EditorTest {
protected:
    template <typename T>
    T oneOf(std::initializer_list<T> choices) {
        return choices.begin()[random() % choices.size()];
    }

    QPoint anywhere() {
        return canvas.mapTo(
            &window, QPoint(static_cast<int>(random() % canvas.width()), static_cast<int>(random() % canvas.height())));
    }

    /// A node's body or one of its ports, if that is in view.
    QPoint somePart() {
        const std::vector<Slot> boxes = document.shown().boxes();
        if (boxes.empty()) return anywhere();
        const NodeFigure& box = canvas.scene().figure(boxes[random() % boxes.size()]);
        const QPoint point =
            inWindow(oneOf({box.box().center(), box.body().center(), box.inputAt(0), box.inputAt(1), box.outputAt(0)}));
        return canvas.rect().contains(canvas.mapFrom(&window, point)) ? point : anywhere();
    }

    void gesture() {
        const QPoint from = somePart();
        switch (random() % 13) {
            case 0: click(from, oneOf<Qt::KeyboardModifiers>({Qt::NoModifier, Qt::ShiftModifier})); break;
            case 1:
            case 2: drag(from, somePart()); break;
            case 3:
                drag(oneOf({from, anywhere()}), anywhere(), oneOf({Qt::LeftButton, Qt::LeftButton, Qt::MiddleButton}));
                break;
            case 4:
                click(from);
                press("Tab");
                enter(oneOf<QString>(
                    {"sum", "pool", "bias", "space", "conv", "input", "concat", "cast", "output", "split"}));
                break;
            case 5:
                // A key in the middle of a drag.
                hold(from, anywhere());
                press(oneOf<QString>({"Esc", "Del", "Ctrl+Z", "Ctrl+D", "M"}));
                release(anywhere());
                break;
            case 6:
                click(from);
                press(oneOf<QString>({"F2", "Ctrl+G", "Ctrl+F"}));
                enter(oneOf<QString>({R"(<b>"x"&\)", "=1+1", "pool", "sum", "layer.2", ""}));
                break;
            case 7: doubleClick(from); break;
            case 8:
                click(from);
                press(oneOf<QString>({"Return", "U", "U"}));
                break;
            case 9: press(oneOf<QString>({"Esc", "Alt+Up", "Alt+Right", "Shift+U", "Ctrl+Shift+G", "Ctrl+T"})); break;
            default:
                press(oneOf<QString>({"Del",
                                      "Ctrl+Del",
                                      "M",
                                      "U",
                                      "Ctrl+C",
                                      "Ctrl+X",
                                      "Ctrl+V",
                                      "Ctrl+D",
                                      "Ctrl+Z",
                                      "Ctrl+Z",
                                      "Ctrl+Shift+Z",
                                      "Ctrl+L",
                                      "Ctrl+K",
                                      "Ctrl+Return",
                                      "F",
                                      "F",
                                      "G",
                                      "N",
                                      "P",
                                      "E",
                                      "Return",
                                      "Right",
                                      "Shift+Down",
                                      "F6",
                                      "F7",
                                      "F8",
                                      "O, 1",
                                      "O, 4",
                                      "O, 0",
                                      "Ctrl+1"}));
        }
        QApplication::processEvents();
        if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
        if (random() % 4 == 0) canvas.setFocus();
    }

    void expectConsistent() {
        const Level& main = document.mainLevel();
        const Inference full(main.graph);
        ASSERT_EQ(main.inference.errorCount(), full.errorCount());
        for (const Slot each : main.graph.nodeSlots()) ASSERT_EQ(main.inference.outputs(each), full.outputs(each));
        for (const Slot box : document.shown().boxes()) ASSERT_TRUE(graph().position(box)) << graph().idOf(box);
        for (const Slot selected : document.selection()) ASSERT_NE(graph().node(selected), nullptr);
    }

    /// Entering a group lays it out, which no undo takes back.
    std::string textWithoutPositions() const {
        const auto bare = [](Graph copy) {
            copy.apply(withoutPositions(copy));
            return copy;
        };
        Graph model = bare(document.model());
        for (const auto& [name, block] : document.model().blocks()) model.apply(Patch().define(name, bare(*block)));
        return formatGraph(model);
    }

    std::mt19937 random;
};

TEST_F(RandomGestures, KeepInferenceTrueAndCanAllBeUndone) {
    QTimer dismisser;
    QObject::connect(&dismisser, &QTimer::timeout, [] {
        if (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) dialog->reject();
    });
    dismisser.start(10);
    int edits = 0;
    for (unsigned seed = 0; seed < 16; ++seed) {
        SCOPED_TRACE(seed);
        random.seed(seed);
        const bool isNested = seed % 2 == 1;
        if (isNested)
            seed % 4 == 1 ? openFolded(test::layeredNodes()) : openText(test::repeatedBlockFile);
        else
            seed % 4 == 0 ? open() : openFolded();
        const auto text = [&] { return isNested ? textWithoutPositions() : formatGraph(document.model()); };
        const std::string original = text();
        for (int step = 0; step < 200; ++step) {
            gesture();
            ASSERT_NO_FATAL_FAILURE(expectConsistent()) << "step " << step;
        }
        settle();
        edits += document.history().index();
        document.history().setIndex(0);
        ASSERT_EQ(text(), original);
    }
    EXPECT_GT(edits, 200);
}

}  // namespace
}  // namespace sw::editor
