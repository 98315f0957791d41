#include "app/editor/viewer/tensor_pane.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QScrollArea>
#include <QStackedWidget>
#include <QTableView>

#include "app/editor/viewer/axis_sliders.h"
#include "app/editor/viewer/histogram_view.h"
#include "app/editor/viewer/number_table.h"
#include "app/editor/viewer/picture_view.h"
#include "app/editor/viewer/range_bar.h"
#include "app/editor/viewer/vector_view.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

TensorPane::TensorPane()
    : title_(makeShortLine({}, "caption")),
      message_(makeParagraph({}, "muted")),
      picture_(new PictureView),
      numbers_(new NumberTable(this)),
      table_(new QTableView),
      histogram_(new HistogramView),
      line_(new VectorView),
      range_(new RangeBar),
      pages_(new QStackedWidget),
      sliders_(new AxisSliders),
      statistics_(makeParagraph({}, "fixed")),
      element_(makeLabel({}, "fixed")),
      details_(new QWidget),
      sidebar_(makeScroller(details_)),
      column_(new QVBoxLayout) {
    message_->setAlignment(Qt::AlignCenter);
    statistics_->setObjectName("statistics");
    statistics_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    element_->setObjectName("element");
    makeTable();
    for (QWidget* page : std::array<QWidget*, 5>{message_, picture_, table_, histogram_, line_})
        pages_->addWidget(page);
    pages_->setMinimumSize(90, 40);

    auto* details = new QVBoxLayout(details_);
    details->setContentsMargins({});

    details->addStretch();
    sidebar_->setFixedWidth(196);
    column_->setSpacing(3);
    column_->addWidget(title_);
    column_->addWidget(pages_, 1);
    column_->addWidget(range_);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(14);
    row->addLayout(column_, 1);
    row->addWidget(sidebar_);
    arrange();

    connect(sliders_, &AxisSliders::moved, this, &TensorPane::redraw);
    connect(picture_, &PictureView::pointed, this, &TensorPane::showElement);
    connect(picture_, &PictureView::chosen, this, &TensorPane::choosePixel);
    connect(range_, &RangeBar::fixedChanged, this, &TensorPane::redraw);
    connect(line_, &VectorView::chosen, this, &TensorPane::cellChosen);
    connect(line_, &VectorView::pointed, this, [this](const std::optional<int64_t>& cell) {
        showElement(cell ? std::optional(indexOf(*cell, tensor()->dims())) : std::nullopt);
    });
}

void TensorPane::makeTable() {
    table_->setModel(numbers_);
    table_->setFont(fixedFont(11));
    table_->setCornerWidget(new QWidget);  // Or the style draws a box between the scroll bars.
    table_->setTabKeyNavigation(false);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    table_->verticalHeader()->setDefaultSectionSize(20);
    for (const auto signal : {&QTableView::clicked, &QTableView::activated})
        connect(table_, signal, this, [this](const QModelIndex& cell) {
            Q_EMIT cellChosen(flatIndexOf(tensor()->dims(), numbers_->indexAt(cell)));
        });
}

void TensorPane::arrange() {
    QBoxLayout* home = hasSidebar() ? static_cast<QBoxLayout*>(details_->layout()) : column_;
    int place = hasSidebar() ? 0 : 3;
    for (QWidget* part : std::array<QWidget*, 3>{sliders_, statistics_, element_}) home->insertWidget(place++, part);
    setRole(*statistics_, hasSidebar() ? "fixed" : "caption");
    setRole(*element_, hasSidebar() ? "fixed" : "caption");
    // Below the picture it must not change the picture's size.
    element_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    title_->setVisible(content_.compact);
}

void TensorPane::resizeEvent(QResizeEvent*) {
    if (hasSidebar() == (statistics_->parentWidget() == details_)) return;
    arrange();
    redraw();
}

bool TensorPane::showsLine() const {
    return content_.view == TensorView::Picture && !content_.lit &&
           (content_.preview.holdsScores || VectorView::suits(*tensor()));
}

void TensorPane::setContent(Content content) {
    const bool rearranged = content.compact != content_.compact;
    const bool newlyLit = content.lit && content.lit != content_.lit;
    content_ = std::move(content);
    if (rearranged) arrange();
    if (!content_.lit) lastChosen_.clear();
    message_->setText(content_.message);
    redraw();
    if (!newlyLit || !tensor() || tensor()->dims() != content_.lit->dims) return;
    // The plane on show might have none of the lit cells.
    sliders_->setIndex(firstLitIndex(content_.lit->dims, content_.lit->lit));
    redraw();
}

TileGrid TensorPane::grid() const {
    const Preview& shown = content_.preview;
    TileGrid grid(*shown.tensor, shown.statistics, shown.axes,
                  content_.view == TensorView::Channels ? TileGrid::Mode::Channels : TileGrid::Mode::Picture);
    if (Dims index = sliders_->index(); index.size() == shown.tensor->dims().size()) grid.setIndex(std::move(index));
    if (range_->fixed()) grid.setRange(*range_->fixed());
    return grid;
}

void TensorPane::redraw() {
    const bool hasElements = tensor() && tensor()->count() > 0;
    const bool asLine = hasElements && showsLine();
    const bool inColours = content_.view == TensorView::Picture || content_.view == TensorView::Channels;
    range_->setVisible(hasElements && inColours && !asLine);
    element_->setVisible(hasElements && inColours && !content_.compact);
    line_->setVector(asLine ? *tensor() : Tensor(), content_.preview.statistics,
                     content_.preview.holdsScores ? &content_.labels : nullptr);
    sidebar_->setVisible(hasElements && hasSidebar());
    statistics_->setVisible(hasElements);
    sliders_->setVisible(hasElements);
    showElement({});
    if (!hasElements) {
        picture_->setGrid({});
        numbers_->show({}, {}, {});
        pages_->setCurrentWidget(message_);
        return;
    }
    showStatistics();
    const Tensor& shown = *tensor();
    const ViewAxes& axes = content_.preview.axes;
    const bool asNumbers = content_.view == TensorView::Numbers;
    const bool asHistogram = content_.view == TensorView::Histogram;
    const TileGrid planes = grid();
    Dims sizes = shown.dims();
    for (int axis = 0; axis < shown.rank(); ++axis)
        if (asHistogram || (asNumbers ? axis == axes.row || axis == axes.column : !planes.needsIndex(axis)))
            sizes[axis] = 1;
    sliders_->setSizes(sizes, axes.channel);

    const bool isLit = content_.lit && content_.lit->dims == shown.dims();
    const PictureView::Lit lit = isLit ? PictureView::Lit(content_.lit, &content_.lit->lit) : nullptr;
    picture_->setGrid(grid(), lit);
    range_->showRange(planes, content_.preview.statistics);
    numbers_->show(asNumbers ? shown : Tensor(), asNumbers ? axes : ViewAxes(), sliders_->index(), lit);
    const int width = byteSize(shown.dtype()) == 1 ? 48 : 112;
    if (table_->horizontalHeader()->defaultSectionSize() != width)
        table_->horizontalHeader()->setDefaultSectionSize(width);
    if (asHistogram) histogram_->setHistogram(Histogram::of(shown, content_.preview.statistics));
    pages_->setCurrentIndex(pages_->indexOf(asNumbers     ? table_
                                            : asHistogram ? histogram_
                                            : asLine      ? line_
                                                          : static_cast<QWidget*>(picture_)));
}

void TensorPane::showStatistics() {
    const Statistics& of = content_.preview.statistics;
    const auto finite = [&](double value) {
        return of.finiteCount > 0 ? numberText(value, hasSidebar() ? 7 : 4) : "none";
    };
    const QString pattern =
        !hasSidebar() ? "min\u00a0%1   max\u00a0%2   mean\u00a0%3   dev\u00a0%4   NaN\u00a0%5   inf\u00a0%6"
                      : "minimum    %1\nmaximum    %2\nmean       %3\ndeviation  %4\nNaN        %5\ninfinite   %6";
    statistics_->setText(pattern.arg(finite(of.minimum), finite(of.maximum), finite(of.mean), finite(of.deviation))
                             .arg(of.nanCount)
                             .arg(of.infinityCount));
}

void TensorPane::showElement(const std::optional<Dims>& index) {
    QStringList lines;
    if (index && tensor()) {
        const TileGrid planes = grid();
        for (const Dims& at : planes.indicesAt(planes.cellOf(*index)))
            lines << QString("[%1] %2").arg(at.empty() ? "" : toQString(toString(at, ",")), elementText(*tensor(), at));
    }
    element_->setText(lines.join(hasSidebar() ? "\n" : "   "));
    title_->setText(lines.empty() ? content_.title : lines.join("   "));
}

void TensorPane::choosePixel(Dims index) {
    // A colour pixel holds several elements, which take turns.
    const TileGrid planes = grid();
    const std::vector<Dims> held = planes.indicesAt(planes.cellOf(index));
    if (const auto last = std::ranges::find(held, lastChosen_); last != held.end() && last + 1 != held.end())
        index = *(last + 1);
    lastChosen_ = std::move(index);
    Q_EMIT cellChosen(flatIndexOf(tensor()->dims(), lastChosen_));
}

void TensorPane::chooseCursor() {
    pages_->currentWidget()->setFocus(Qt::ShortcutFocusReason);
    if (pages_->currentWidget() == picture_) picture_->chooseCursor();
    if (pages_->currentWidget() == table_ && table_->currentIndex().isValid())
        Q_EMIT table_->activated(table_->currentIndex());
}

}  // namespace sw::editor
