#include "app/editor/viewer/tensor_viewer.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QSpinBox>
#include <QStackedWidget>
#include <QTabBar>
#include <QTableView>

#include "app/editor/panels/widgets.h"
#include "app/editor/viewer/axis_sliders.h"
#include "app/editor/viewer/number_table.h"
#include "app/editor/viewer/picture_view.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

enum ViewerPage { MessagePage, PicturePage, NumbersPage };

}  // namespace

TensorViewer::TensorViewer(Document& document, Previews& previews)
    : document_(document),
      previews_(previews),
      tabs_(new QTabBar),
      port_(new QSpinBox),
      title_(makeLabel({}, "muted")),
      message_(makeParagraph({}, "muted")),
      picture_(new PictureView),
      numbers_(new NumberTable(this)),
      pages_(new QStackedWidget),
      sliders_(new AxisSliders),
      statistics_(makeLabel({}, "fixed")),
      element_(makeLabel({}, "fixed")),
      sidebar_(makeSidebar()) {
    for (const char* name : {"Picture", "Channels", "Numbers"}) tabs_->addTab(name);
    tabs_->setDrawBase(false);
    setFocusProxy(tabs_);
    tabs_->setUsesScrollButtons(false);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    port_->setObjectName("output");
    port_->setAccessibleName("Output");
    port_->setPrefix("output ");
    message_->setAlignment(Qt::AlignCenter);

    auto* table = new QTableView;
    table->setModel(numbers_);
    table->setFont(fixedFont(11));
    table->setTabKeyNavigation(false);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    connect(this, &TensorViewer::tensorChanged, table, [this, table] {
        const int width = tensor() && byteSize(tensor()->dtype()) == 1 ? 48 : 112;
        if (table->horizontalHeader()->defaultSectionSize() != width)
            table->horizontalHeader()->setDefaultSectionSize(width);
    });
    table->verticalHeader()->setDefaultSectionSize(20);
    pages_->insertWidget(MessagePage, message_);
    pages_->insertWidget(PicturePage, picture_);
    pages_->insertWidget(NumbersPage, table);

    auto* header = new QHBoxLayout;
    header->setSpacing(10);
    header->addWidget(makeLabel("Tensor", "heading"));
    header->addWidget(title_, 1);
    header->addWidget(port_);
    header->addWidget(tabs_);
    auto* body = new QHBoxLayout;
    body->setSpacing(14);
    body->addWidget(pages_, 1);
    body->addWidget(sidebar_);
    QVBoxLayout* column = makePanelLayout(this);
    column->addLayout(header);
    column->addLayout(body, 1);

    connect(tabs_, &QTabBar::currentChanged, this, &TensorViewer::redraw);
    connect(port_, &QSpinBox::valueChanged, this, [this](int port) { document_.select(document_.selection(), port); });
    connect(sliders_, &AxisSliders::moved, this, &TensorViewer::redraw);
    connect(picture_, &PictureView::pointed, this, &TensorViewer::showElement);
    connect(&previews, &Previews::updated, this, &TensorViewer::follow);
    connect(&document, &Document::selectionChanged, this, &TensorViewer::follow);
    connect(&document, &Document::changed, this, [this](const Changes&, const std::vector<Slot>& affected) {
        if (std::ranges::binary_search(affected, document_.current())) follow();
    });
    follow();
}

void TensorViewer::setTab(Tab tab) {
    tabs_->setCurrentIndex(tab);
}

QWidget* TensorViewer::makeSidebar() {
    statistics_->setObjectName("statistics");
    statistics_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    element_->setObjectName("element");
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins({});
    column->addWidget(sliders_);
    column->addWidget(statistics_);
    column->addWidget(element_);
    column->addStretch();
    QWidget* sidebar = makeScroller(content);
    sidebar->setFixedWidth(196);
    return sidebar;
}

const Preview* TensorViewer::currentPreview() const {
    const Slot slot = document_.current();
    const Preview* preview = previews_.find(slot);
    if (!preview || preview->port != document_.currentPort() || hasErrors(document_.inference().problems(slot)))
        return nullptr;
    return !document_.inference().outputs(slot).empty() || preview->thumbnail.madeWithoutFacts ? preview : nullptr;
}

QString TensorViewer::reasonForNoValue() const {
    const Slot slot = document_.current();
    if (slot == noSlot) return "Select a node to see its value.";
    if (hasErrors(document_.inference().problems(slot))) return "No value until this node's problem is solved.";
    const Preview* preview = currentPreview();
    if (!preview)
        return document_.inference().outputs(slot).empty() ? "No value, because of a problem earlier in the graph."
                                                           : "Computing…";
    if (preview->tensor) return "This tensor has no elements.";
    if (preview->thumbnail.failed || preview->thumbnail.madeWithoutFacts) return preview->thumbnail.text;
    return previews_.report().failures.empty() ? "Computing…" : "No value: the Problems panel says why.";
}

void TensorViewer::follow() {
    const Slot slot = document_.current();
    shown_ = currentPreview() ? *currentPreview() : Preview();
    const int outputs = slot == noSlot ? 0 : document_.inference().checked(slot).outputCount;
    const QSignalBlocker quiet(port_);
    port_->setVisible(outputs > 1);
    port_->setMaximum(std::max(outputs - 1, 0));
    port_->setValue(document_.currentPort());
    QString title = slot == noSlot ? QString() : toQString(document_.graph().idOf(slot));
    if (shown_.tensor) title += "  ·  " + toQString(toString(shown_.tensor->type()));
    title_->setText(title);
    message_->setText(reasonForNoValue());
    redraw();
    Q_EMIT tensorChanged();
}

void TensorViewer::redraw() {
    const bool hasElements = shown_.tensor && shown_.tensor->count() > 0;
    sidebar_->setVisible(hasElements);
    element_->clear();
    if (!hasElements) {
        picture_->setGrid({});
        numbers_->show({}, {}, {});
        pages_->setCurrentIndex(MessagePage);
        return;
    }
    showStatistics();
    const Tensor& tensor = *shown_.tensor;
    const int tab = tabs_->currentIndex();
    const ViewAxes& axes = shown_.axes;
    TileGrid grid(tensor, shown_.statistics, axes,
                  tab == Channels ? TileGrid::Mode::Channels : TileGrid::Mode::Picture);
    Dims sizes = tensor.dims();
    for (int axis = 0; axis < tensor.rank(); ++axis)
        if (tab == Numbers ? axis == axes.row || axis == axes.column : !grid.needsIndex(axis)) sizes[axis] = 1;
    sliders_->setSizes(sizes);
    grid.setIndex(sliders_->index());
    picture_->setGrid(std::move(grid));
    numbers_->show(tab == Numbers ? tensor : Tensor(), tab == Numbers ? axes : ViewAxes(), sliders_->index());
    pages_->setCurrentIndex(tab == Numbers ? NumbersPage : PicturePage);
}

void TensorViewer::showStatistics() {
    const Statistics& of = shown_.statistics;
    const auto finite = [&](double value) { return of.finiteCount > 0 ? QString::number(value, 'g', 7) : "none"; };
    statistics_->setText(
        QString("minimum    %1\nmaximum    %2\nmean       %3\ndeviation  %4\nNaN        %5\ninfinite   %6")
            .arg(finite(of.minimum), finite(of.maximum), finite(of.mean), finite(of.deviation))
            .arg(of.nanCount)
            .arg(of.infinityCount));
}

void TensorViewer::showElement(const std::optional<Dims>& index) {
    element_->clear();
    if (!index || !shown_.tensor) return;
    const Tensor& tensor = *shown_.tensor;
    const ViewAxes& axes = shown_.axes;
    const bool isPixel = tabs_->currentIndex() == Picture && axes.isPicture && axes.channel >= 0;
    QStringList lines;
    Dims at = *index;
    for (int64_t channel = 0; channel < (isPixel ? tensor.dims()[axes.channel] : 1); ++channel) {
        if (isPixel) at[axes.channel] = channel;
        lines << QString("[%1] %2").arg(at.empty() ? "" : toQString(toString(at, ",")), elementText(tensor, at));
    }
    element_->setText(lines.join('\n'));
}

}  // namespace sw::editor
