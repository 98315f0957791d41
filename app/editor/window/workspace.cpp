#include "app/editor/window/workspace.h"

#include <QApplication>
#include <QBoxLayout>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>

#include "app/editor/canvas/canvas.h"
#include "app/editor/panels/node_table.h"
#include "app/editor/panels/notice_board.h"
#include "app/editor/panels/outline_panel.h"
#include "app/editor/panels/params_form.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/editor/window/main_window.h"

namespace sw::editor {
namespace {

// With these, the canvas has two thirds of a window of 1366×768.
constexpr int leastLeftWidth = 160;
constexpr int summaryWidth = 214;
constexpr const char* rightWidthSetting = "rightPanelWidth";

void fillSplitter(QSplitter& splitter, const QList<QWidget*>& parts, const QList<int>& sizes, int growing) {
    splitter.setHandleWidth(1);
    splitter.setChildrenCollapsible(false);
    for (QWidget* part : parts) splitter.addWidget(part);
    splitter.setStretchFactor(growing, 1);
    splitter.setSizes(sizes);
}

}  // namespace

Workspace::Workspace(const WindowParts& parts)
    : parts_(parts),
      tabs_(new QTabBar),
      left_(makeLeftPanel()),
      middle_(new QSplitter(Qt::Vertical)),
      right_(new QSplitter(Qt::Vertical)),
      usualWidth_(QSettings().value(rightWidthSetting, 340).toInt()) {
    auto* stage = new QWidget;
    auto* column = new QVBoxLayout(stage);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(parts.canvas, 1);
    column->addWidget(parts.notices);
    fillSplitter(*middle_, {stage, parts.problems, parts.table}, {400, 180, 230}, 0);
    fillSplitter(*right_, {parts.inspector, parts.viewer}, {300, 400}, 1);
    right_->setStretchFactor(0, 1);
    for (QWidget* part : std::array<QWidget*, 2>{parts.inspector, parts.viewer}) part->setMinimumWidth(summaryWidth);
    fillSplitter(*this, {left_, middle_, right_}, {leastLeftWidth, 600, summaryWidth}, 1);
    for (QWidget* part : std::array<QWidget*, 3>{parts.problems, parts.table, parts.viewer}) part->hide();

    patience_.setSingleShot(true);
    connect(&patience_, &QTimer::timeout, this, &Workspace::shareWidth);
    connect(parts.problems, &ProblemsPanel::listChanged, this, &Workspace::followProblems);
    connect(parts.viewer, &TensorViewer::tensorChanged, this, &Workspace::shareWidth);
    connect(parts.viewer, &TensorViewer::fillRequested, this, &Workspace::toggleViewerFilling);
    connect(this, &QSplitter::splitterMoved, this, [this](int, int handle) {
        isLeftDragged_ = isLeftDragged_ || handle == indexOf(middle_);
        if (handle != indexOf(right_) || appliedWidth_ != usualWidth_) return;
        QSettings().setValue(rightWidthSetting, appliedWidth_ = usualWidth_ = right_->width());
    });
}

QWidget* Workspace::makeLeftPanel() {
    auto* pages = new QStackedWidget;
    pages->addWidget(parts_.outline);
    pages->addWidget(parts_.palette);
    for (const char* name : {"Outline", "Add"}) tabs_->addTab(name);
    tabs_->setObjectName("left tabs");
    tabs_->setDrawBase(false);
    tabs_->setUsesScrollButtons(false);
    connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
    tabs_->setCurrentIndex(1);
    // A model with parts opens to be read, and any other graph to be built on.
    const auto chooseTab = [this] {
        const Level& main = parts_.document.mainLevel();
        tabs_->setCurrentIndex(main.outline.size() > 1 || !main.graph.blocks().empty() ? 0 : 1);
    };
    connect(&parts_.document, &Document::opening, this, chooseTab, Qt::QueuedConnection);

    auto* panel = new QWidget;
    panel->setMinimumWidth(140);
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(6, 8, 4, 6);
    column->addWidget(tabs_, 0, Qt::AlignLeft);
    column->addWidget(pages, 1);
    column->addWidget(new ParamsForm(parts_.document));
    return panel;
}

void Workspace::toggle(Panel panel) {
    if (!displaced_.empty()) toggleViewerFilling();
    QWidget* part = std::array<QWidget*, 4>{left_, right_, parts_.problems, parts_.table}[static_cast<int>(panel)];
    if (part->isAncestorOf(QApplication::focusWidget())) parts_.canvas->setFocus();
    part->setVisible(part->isHidden());
    appliedWidth_ = 0;
    shareWidth();
}

void Workspace::toggleViewerFilling() {
    if (!displaced_.empty()) {
        for (QWidget* part : std::exchange(displaced_, {})) part->show();
        setSizes(widthsBefore_);
        parts_.canvas->setFocus();
        shareWidth();
        return;
    }
    goTo(parts_.viewer);
    widthsBefore_ = sizes();
    for (QWidget* part : std::array<QWidget*, 3>{left_, middle_, parts_.inspector})
        if (!part->isHidden()) displaced_.emplace_back(part)->hide();
}

void Workspace::goTo(QWidget* part) {
    if (!displaced_.empty() && part != parts_.viewer) toggleViewerFilling();
    if (left_->isAncestorOf(part)) tabs_->setCurrentIndex(part == parts_.outline ? 0 : 1);
    for (QWidget* around = part; around != this; around = around->parentWidget()) around->show();
    part->setFocus(Qt::ShortcutFocusReason);
}

void Workspace::followProblems() {
    // In between, the user's choice stands.
    const bool hasProblems = parts_.problems->needsAttention();
    if (std::exchange(hadProblems_, hasProblems) == hasProblems) return;
    if (!hasProblems && parts_.problems->isAncestorOf(QApplication::focusWidget())) parts_.canvas->setFocus();
    parts_.problems->setVisible(hasProblems);
}

void Workspace::shareWidth() {
    if (!displaced_.empty() || right_->isHidden()) return;
    const bool showsSeveral = parts_.viewer->showsSeveral();
    parts_.viewer->setVisible(showsSeveral || parts_.document.currentBox() != noSlot);
    const int usualLeft = std::clamp(width() / 9, leastLeftWidth, 240);
    const double canvasShare =
        (width() - usualLeft - usualWidth_) * 1.0 * height() / (window()->width() * window()->height());
    const bool needsRoom = !parts_.document.selectedBoxes().empty() || canvasShare >= 0.67;
    const int wanted = showsSeveral ? std::max(usualWidth_, std::min(width() / 2, 760))
                       : needsRoom  ? usualWidth_
                                    : summaryWidth;
    if (wanted == appliedWidth_) return;

    // The second click of a double click must still find its box.
    const QRect covered(width() - wanted, 0, std::max(wanted - right_->width(), 0), height());
    const bool isClicking =
        QApplication::mouseButtons() != Qt::NoButton && covered.contains(mapFromGlobal(QCursor::pos()));
    if (isClicking) patience_.start(QApplication::doubleClickInterval());
    if (patience_.isActive()) return;

    const bool grows = std::exchange(appliedWidth_, wanted) < wanted;
    const int left = left_->isHidden() ? 0 : isLeftDragged_ ? left_->width() : usualLeft;
    setSizes({left, width() - left - wanted - (left > 0 ? 2 : 1) * handleWidth(), wanted});
    const Slot box = parts_.document.currentBox();
    const QRectF view = parts_.canvas->camera().view(parts_.canvas->size());
    if (grows && box != noSlot && QApplication::mouseButtons() == Qt::NoButton && parts_.document.shown().isBox(box) &&
        parts_.canvas->scene().roughBox(box).right() > view.right())
        parts_.canvas->reveal(box);
}

void Workspace::resizeEvent(QResizeEvent* event) {
    QSplitter::resizeEvent(event);
    appliedWidth_ = 0;
    shareWidth();
}

}  // namespace sw::editor
