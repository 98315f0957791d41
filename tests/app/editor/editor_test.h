#pragma once

#include <gmock/gmock.h>

#include <QMessageBox>
#include <QTest>

#include "app/editor/canvas/canvas.h"
#include "app/editor/window/main_window.h"
#include "tests/support/scratch.h"

namespace sw::editor {

/// x, a 1×4×4×3 tensor of 0, 1, 2, ..., plus a bias, then pooled; and a 5×3 constant that fits nothing.
inline constexpr const char* sampleNodes = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 4, 4, 3], "fill": "ramp", "range": [0, 47]}},
    {"id": "b", "op": "constant", "attrs": {"dtype": "float32", "shape": [3], "values": [100, 200, 300]}},
    {"id": "sum", "op": "eltwise", "inputs": ["x", "b"], "attrs": {"mode": "sum"}},
    {"id": "pool", "op": "pool", "inputs": ["sum"], "attrs": {"mode": "max", "kernel": [2, 2], "strides": [2, 2]}},
    {"id": "odd", "op": "constant", "attrs": {"dtype": "float32", "shape": [5, 3], "fill": "ramp"}})";

/// A window, driven by events that enter where the window system's do. Points are in the window.
class EditorTest : public testing::Test {
protected:
    void SetUp() override;
    /// Leaves a picture of the window beside the program if the test has failed.
    void TearDown() override;

    /// Opens a graph of these nodes from a file in the scratch folder, with every constant a node of its own.
    void open(const std::string& nodes = sampleNodes);
    /// Likewise, but from a file without positions, so that constants fold.
    void openFolded(const std::string& nodes = sampleNodes);
    /// From the text of a whole graph file.
    void openText(const std::string& file);
    void openFile(const std::filesystem::path& path);
    void waitForFiles();
    /// Chooses an entry of any menu by its text.
    void trigger(const QString& text);
    /// The value in the viewer, once it is up to date.
    Tensor viewed();
    /// 8 wide, 4 high and orange.
    std::filesystem::path writePhoto() const;
    void settle();

    const Graph& graph() const { return document.graph(); }
    Slot slot(const std::string& id) const { return graph().slotOf(id); }
    std::vector<std::string> inputsOf(const std::string& id) const;
    std::vector<std::string> selectedIds() const;
    std::string shapeOf(const std::string& id) const;
    std::string attribute(const std::string& id, const std::string& name) const;

    QPoint inWindow(QPointF inScene) const;
    QPoint nodeAt(const std::string& id) const;
    QPoint inputAt(const std::string& id, int port) const;
    QPoint outputAt(const std::string& id, int port = 0) const;
    QPoint emptySpot() const;
    QPoint centreOf(const QWidget* widget) const;

    /// The visible widgets of a type, within the visible widget of this name or having it themselves.
    template <typename T>
    std::vector<T*> all(const QString& name) const {
        QApplication::processEvents();
        std::vector<T*> found;
        for (T* widget : window.findChildren<T*>())
            if (widget->isVisible() && (widget->objectName() == name || widget->parent()->objectName() == name))
                found.push_back(widget);
        return found;
    }
    template <typename T>
    T* one(const QString& name) const {
        return all<T>(name).at(0);
    }
    std::vector<std::string> listedProblems() const;

    void click(QPoint point, Qt::KeyboardModifiers modifiers = {});
    void doubleClick(QPoint point);
    void hold(QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
    void release(QPoint point, Qt::MouseButton button = Qt::LeftButton);
    void drag(QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
    /// "Ctrl+Z".
    void press(const QString& keys);
    /// Followed by Enter.
    void enter(const QString& text);
    void fillIn(QWidget* field, const QString& text);
    void drop(const QMimeData& data, QPoint point);
    void dropFile(const std::filesystem::path& path, QPoint point);

    /// These two wait for the next dialog of their kind. The first keeps its text in `lastMessage`.
    void answerNext(QMessageBox::StandardButton button);
    void chooseNext(const std::filesystem::path& path);

    test::Scratch scratch;
    MainWindow window;
    Document& document = window.parts().document;
    Canvas& canvas = *window.parts().canvas;
    std::string lastMessage;

private:
    void activate();
};

}  // namespace sw::editor
