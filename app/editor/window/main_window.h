#pragma once

#include <QMainWindow>

#include "app/editor/viewer/previews.h"
#include "app/editor/window/recovery.h"

namespace sw::editor {

class Canvas;
class NodeAdder;
class NodeTable;
class NoticeBoard;
class OutlinePanel;
class Overlay;
class ProblemsPanel;
class SummaryKeeper;
class TensorViewer;
class Workspace;

/// What the window is made of. The parts know the document and the previews, but not each other or the window.
struct WindowParts {
    Document& document;
    Previews& previews;
    FileCommands& files;
    Overlay* overlay = nullptr;
    SummaryKeeper* summary = nullptr;
    Canvas* canvas = nullptr;
    NodeAdder* adder = nullptr;
    NoticeBoard* notices = nullptr;
    QWidget* palette = nullptr;
    QWidget* inspector = nullptr;
    OutlinePanel* outline = nullptr;
    ProblemsPanel* problems = nullptr;
    NodeTable* table = nullptr;
    TensorViewer* viewer = nullptr;
    QMenu* backends = nullptr;
    Workspace* workspace = nullptr;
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

    void showTitle();

    Document document_;
    Previews previews_;
    FileCommands files_;
    Recovery recovery_{document_, files_, *this};
    WindowParts parts_;
};

}  // namespace sw::editor
