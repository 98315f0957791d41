#include "app/editor/window/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QLabel>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>

#include "app/editor/canvas/navigation.h"
#include "app/editor/canvas/node_adder.h"
#include "app/editor/panels/backend_chooser.h"
#include "app/editor/panels/breadcrumb.h"
#include "app/editor/panels/inspector.h"
#include "app/editor/panels/node_table.h"
#include "app/editor/panels/notice_board.h"
#include "app/editor/panels/operator_list.h"
#include "app/editor/panels/outline_panel.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/summary_keeper.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/editor/widgets/widgets.h"
#include "app/editor/window/busy_notice.h"
#include "app/editor/window/disk_notice.h"
#include "app/editor/window/menus.h"
#include "app/editor/window/status_line.h"
#include "app/editor/window/welcome.h"
#include "app/editor/window/workspace.h"

namespace sw::editor {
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
    delete parts_.summary;
    delete parts_.overlay;
    delete menuWidget();
    delete centralWidget();
}

void MainWindow::makeParts() {
    parts_.overlay = new Overlay(document_, previews_, this);
    parts_.summary = new SummaryKeeper(document_, this);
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
    connect(parts_.adder, &NodeAdder::weightsDropped, &files_, &FileCommands::loadTrained, Qt::QueuedConnection);
    connect(parts_.adder, &NodeAdder::failed, &files_, &FileCommands::showFailure, Qt::QueuedConnection);

    auto* operators = new OperatorList(OperatorList::Use::Palette, document_,
                                       [this] { return parts_.adder->nextPlacement().source; });
    connect(operators, &OperatorList::chosen, this,
            [this](const OperatorChoice& choice) { parts_.adder->add(choice, parts_.adder->nextPlacement()); });
    parts_.palette = operators;

    // By value, since the row that names the node may go on the way there.
    const auto goTo = [this](const UsePath& uses, const std::string& id) {
        goToNode(*parts_.canvas, UsePath(uses), std::string(id));
    };
    parts_.outline = new OutlinePanel(document_);
    parts_.problems = new ProblemsPanel(document_, previews_);
    parts_.table = new NodeTable(document_, previews_, *parts_.overlay);
    connect(parts_.outline, &OutlinePanel::nodeChosen, this, goTo);
    connect(parts_.problems, &ProblemsPanel::nodeChosen, this, goTo);
    connect(parts_.table, &NodeTable::nodeChosen, parts_.canvas, &Canvas::reveal);
    parts_.inspector = new Inspector(document_, previews_, *parts_.summary);
    parts_.viewer = new TensorViewer(document_, previews_);
}

void MainWindow::arrangeParts() {
    auto* top = new QWidget;
    top->setObjectName("top");
    auto* row = new QHBoxLayout(top);
    row->setContentsMargins(2, 0, 6, 1);
    row->setSpacing(18);
    auto* bar = new QMenuBar;
    bar->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    row->addWidget(bar);
    row->addWidget(new Breadcrumb(document_), 1);
    setMenuWidget(top);

    auto* backend = new BackendChooser(previews_);
    parts_.backends = backend->menu();
    parts_.workspace = new Workspace(parts_);
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(parts_.workspace, 1);
    column->addWidget(makeStatusLine(parts_, backend));
}

void MainWindow::showTitle() {
    setWindowTitle(document_.title() + "[*] – Shapewire");
    setWindowModified(!document_.history().isClean());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    // Leaving a field commits what was typed into it.
    parts_.canvas->setFocus();
    event->setAccepted(files_.mayDiscard());
    if (event->isAccepted()) QSettings().setValue("geometry", saveGeometry());
}

}  // namespace sw::editor
