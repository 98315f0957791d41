#include "app/editor/window/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QLabel>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>
#include <QSplitter>

#include "app/editor/canvas/node_adder.h"
#include "app/editor/panels/backend_chooser.h"
#include "app/editor/panels/inspector.h"
#include "app/editor/panels/notice_board.h"
#include "app/editor/panels/operator_list.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/panels/widgets.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/editor/window/busy_notice.h"
#include "app/editor/window/disk_notice.h"
#include "app/editor/window/menus.h"
#include "app/editor/window/welcome.h"

namespace sw::editor {
namespace {

constexpr int paletteWidth = 168;

/// The part at `growing` takes whatever the window gains.
QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, const QList<QWidget*>& parts,
                        const QList<int>& sizes, int growing) {
    auto* splitter = new QSplitter(orientation);
    splitter->setObjectName(name);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    for (QWidget* part : parts) splitter->addWidget(part);
    splitter->setStretchFactor(growing, 1);
    splitter->setSizes(sizes);
    splitter->restoreState(QSettings().value(name).toByteArray());
    return splitter;
}

}  // namespace

MainWindow::MainWindow() : previews_(document_), files_(document_, *this), parts_{document_, previews_, files_} {
    makeParts();
    arrangeParts();
    addMenus(*this, parts_);
    connect(&document_, &Document::fileChanged, this, &MainWindow::showTitle);
    connect(&document_.history(), &QUndoStack::cleanChanged, this, &MainWindow::showTitle);
    showTitle();
    // The title bar and the frame are not known before the window is shown, so leave room for them.
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 48)));
    restoreGeometry(QSettings().value("geometry").toByteArray());
    parts_.canvas->setFocus();
}

MainWindow::~MainWindow() {
    // The widgets refer to members, which would otherwise go first.
    document_.blockSignals(true);
    document_.history().blockSignals(true);
    delete centralWidget();
}

void MainWindow::makeParts() {
    parts_.canvas = new Canvas(document_, previews_);
    parts_.adder = new NodeAdder(*parts_.canvas);
    new Welcome(*parts_.canvas, document_, files_);
    parts_.notices = new NoticeBoard;
    const auto written = std::make_shared<Notice*>();
    *written = new Notice("written", "Close", [written] { (*written)->say({}); });
    parts_.notices->add(*written);
    connect(&files_, &FileCommands::remarked, *written, &Notice::say);
    addDiskNotice(*parts_.notices, document_, files_);
    addBusyNotice(*parts_.notices, files_.worker());
    // A dialog during a drop would hold up the program that the file came from.
    connect(parts_.adder, &NodeAdder::graphDropped, &files_, &FileCommands::open, Qt::QueuedConnection);
    connect(parts_.adder, &NodeAdder::failed, &files_, &FileCommands::showFailure, Qt::QueuedConnection);

    auto* operators = new OperatorList(OperatorList::Use::Palette);
    connect(operators, &OperatorList::chosen, this,
            [this](const OperatorChoice& choice) { parts_.adder->add(choice, parts_.adder->nextPlacement()); });
    parts_.palette = new QWidget;
    parts_.palette->setFocusProxy(operators);
    QVBoxLayout* column = makePanelLayout(parts_.palette);
    column->addWidget(makeLabel("Operators", "heading"));
    column->addWidget(operators);

    auto* problems = new ProblemsPanel(document_, previews_);
    connect(problems, &ProblemsPanel::nodeChosen, this, [this](Slot slot) {
        document_.select({slot});
        parts_.canvas->reveal(slot);
    });
    parts_.problems = problems;
    parts_.inspector = new Inspector(document_, previews_);
    parts_.viewer = new TensorViewer(document_, previews_);
    const auto shareRoom = [this, problems] { lendRoomToViewer(parts_.viewer->showsSeveral() && problems->isEmpty()); };
    connect(parts_.viewer, &TensorViewer::tensorChanged, problems, shareRoom);
    connect(problems, &ProblemsPanel::listChanged, problems, shareRoom);

    auto* backend = new BackendChooser(previews_);
    parts_.backends = backend->menu();
    auto* top = new QWidget;
    top->setObjectName("top");
    auto* row = new QHBoxLayout(top);
    row->setContentsMargins(2, 0, 6, 1);
    row->addWidget(new QMenuBar, 1);
    row->addWidget(backend);
    setMenuWidget(top);
}

void MainWindow::arrangeParts() {
    auto* middle = new QWidget;
    auto* column = new QVBoxLayout(middle);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(parts_.canvas, 1);
    column->addWidget(parts_.notices);
    QSplitter* upper = makeSplitter("upper row", Qt::Horizontal, {parts_.palette, middle, parts_.inspector},
                                    {paletteWidth, 600, 284}, 1);
    QSplitter* lower = makeSplitter("lower row", Qt::Horizontal, {parts_.problems, parts_.viewer}, {600, 500}, 1);
    setCentralWidget(makeSplitter("rows", Qt::Vertical, {upper, lower}, {400, 226}, 0));
}

void MainWindow::lendRoomToViewer(bool lend) {
    auto* row = qobject_cast<QSplitter*>(parts_.viewer->parentWidget());
    if (!row || lend == !rowBeforeLending_.isEmpty()) return;
    if (lend) {
        rowBeforeLending_ = row->saveState();
        row->setSizes({paletteWidth, row->width() - paletteWidth - row->handleWidth()});
    } else {
        row->restoreState(std::exchange(rowBeforeLending_, {}));
    }
}

void MainWindow::showTitle() {
    setWindowTitle(document_.title() + "[*] – Shapewire");
    setWindowModified(!document_.history().isClean());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    // Leaving a field commits what was typed into it.
    parts_.canvas->setFocus();
    event->setAccepted(files_.mayDiscard());
    if (!event->isAccepted()) return;
    lendRoomToViewer(false);
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    for (const QSplitter* splitter : findChildren<QSplitter*>())
        settings.setValue(splitter->objectName(), splitter->saveState());
}

}  // namespace sw::editor
