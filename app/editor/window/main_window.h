#pragma once

#include <QMainWindow>

#include "app/editor/viewer/previews.h"
#include "app/editor/window/recovery.h"

namespace sw::editor {

class Canvas;
class NodeAdder;
class NoticeBoard;
class TensorViewer;

/// What the window is made of. The parts know the document and the previews, but not each other or the window.
struct WindowParts {
    Document& document;
    Previews& previews;
    FileCommands& files;
    Canvas* canvas = nullptr;
    NodeAdder* adder = nullptr;
    NoticeBoard* notices = nullptr;
    QWidget* palette = nullptr;
    QWidget* inspector = nullptr;
    QWidget* problems = nullptr;
    TensorViewer* viewer = nullptr;
    QMenu* backends = nullptr;
};

class MainWindow : public QMainWindow {
public:
    MainWindow();
    ~MainWindow() override;

    const WindowParts& parts() const { return parts_; }
    Recovery& recovery() { return recovery_; }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    void makeParts();
    void arrangeParts();
    /// Several values side by side need the room more than an empty list of problems does.
    void lendRoomToViewer(bool lend);
    void showTitle();

    Document document_;
    Previews previews_;
    FileCommands files_;
    Recovery recovery_{document_, files_, *this};
    WindowParts parts_;
    QByteArray rowBeforeLending_;
};

}  // namespace sw::editor
