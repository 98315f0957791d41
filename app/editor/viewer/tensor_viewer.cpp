#include "app/editor/viewer/tensor_viewer.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

#include "app/editor/viewer/explained_inputs.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/formats/source_model.h"

namespace sw::editor {

namespace {

void dequantize(Preview& preview) {
    const Tensor& stored = *preview.tensor;
    const auto [scale, zeroPoint] = *stored.quantization();
    Tensor real(DType::Float32, stored.dims());
    for (int64_t k = 0; float& value : real.elements<float>())
        value = static_cast<float>((stored.at(k++).real() - static_cast<double>(zeroPoint)) * scale);
    preview.statistics = statisticsOf(real);
    preview.tensor = std::move(real);
}

}  // namespace

TensorViewer::TensorViewer(Document& document, Previews& previews)
    : document_(document),
      previews_(previews),
      explainer_(document, previews, this),
      tabs_(new QTabBar),
      port_(new QSpinBox),
      pin_(makeButton("Pin", "link")),
      real_(makeButton({}, "link")),
      remark_(makeParagraph({}, "caption")),
      title_(makeShortLine({})),
      arithmetic_(makeShortLine({}, "fixed")),
      pane_(new TensorPane),
      pinnedPane_(new TensorPane),
      inputs_(new ExplainedInputs(explainer_)) {
    pane_->setObjectName("selected");
    pinnedPane_->setObjectName("pinned");
    arithmetic_->setObjectName("arithmetic");
    QVBoxLayout* column = makePanelLayout(this);
    addHeader(*column);
    auto* body = new QHBoxLayout;
    column->addLayout(body, 1);
    column->addWidget(arithmetic_);
    auto* footer = new QHBoxLayout;
    footer->addWidget(remark_, 1);
    footer->addWidget(real_);
    column->addLayout(footer);
    remark_->setObjectName("remark");
    real_->setObjectName("real");
    connect(real_, &QPushButton::clicked, this, [this] { showRealValues(!showsReal_); });
    body->setSpacing(14);
    body->addWidget(pane_, 3);
    body->insertWidget(0, pinnedPane_, 3);
    body->insertWidget(0, inputs_, 4);

    connect(tabs_, &QTabBar::currentChanged, this, &TensorViewer::follow);
    connect(pin_, &QPushButton::clicked, this, &TensorViewer::togglePin);
    connect(port_, &QSpinBox::valueChanged, this,
            [this](int port) { document_.select(document_.selectedBoxes(), port); });
    connect(pane_, &TensorPane::cellChosen, this, [this](int64_t cell) { explain(wireOf(current()), cell); });
    connect(pinnedPane_, &TensorPane::cellChosen, this,
            [this](int64_t cell) { explain(wireOf(previews_.pinned()), cell); });
    connect(inputs_, &ExplainedInputs::cellChosen, this, &TensorViewer::explain);
    connect(&explainer_, &Explainer::changed, this, [this] {
        arithmetic_->setText(explainer_.text());
        follow();
    });
    connect(&previews, &Previews::updated, this, &TensorViewer::follow);
    connect(&document, &Document::selectionChanged, this, &TensorViewer::follow);
    connect(&document, &Document::changed, this, [this](const Changes& changes, const std::vector<Slot>& affected) {
        if (pinnedPane_->isVisible() || std::ranges::binary_search(affected, current().slot) || changes.extras)
            follow();
    });
    follow();
}

void TensorViewer::addHeader(QBoxLayout& column) {
    for (const char* name : {"Picture", "Channels", "Numbers", "Histogram"}) tabs_->addTab(name);
    tabs_->setDrawBase(false);
    setFocusProxy(tabs_);
    tabs_->setUsesScrollButtons(false);
    port_->setObjectName("output");
    port_->setAccessibleName("Output");
    port_->setPrefix("output ");
    pin_->setObjectName("pin");
    pin_->setToolTip("Keep this value beside the next one that you select (P)");
    auto* header = new QHBoxLayout;
    header->setSpacing(10);
    QPushButton* fill = makeButton("Enlarge", "link");
    fill->setObjectName("enlarge");
    fill->setToolTip("Fill the window with the value, or give the room back (V)");
    connect(fill, &QPushButton::clicked, this, &TensorViewer::fillRequested);
    header->addWidget(title_, 1);
    header->addWidget(port_);
    header->addWidget(pin_);
    header->addWidget(fill);
    column.addLayout(header);
    column.addWidget(tabs_, 0, Qt::AlignLeft);
}

void TensorViewer::showRealValues(bool real) {
    showsReal_ = real;
    follow();
}

void TensorViewer::setTab(Tab tab) {
    tabs_->setCurrentIndex(tab);
}

void TensorViewer::togglePin() {
    explainer_.clear();
    previews_.pin(previews_.pinned().slot == noSlot ? current() : Source());
    follow();
}

bool TensorViewer::showsSeveral() const {
    return previews_.pinned().slot != noSlot || !explainer_.text().isEmpty();
}

Wire TensorViewer::wireOf(Source source) const {
    return source.slot == noSlot ? Wire() : Wire{document_.graph().idOf(source.slot), source.port};
}

void TensorViewer::explain(const Wire& value, int64_t cell) {
    explainer_.explain(value, cell);
    if (value == wireOf(current())) return;
    const Slot slot = document_.graph().slotOf(value.node);
    document_.select({slot}, value.port);
    Q_EMIT followed(slot);
}

QString TensorViewer::reasonForNoValue(Slot slot, const Preview* preview) const {
    const QString pending = previews_.isPaused() ? "Previews are paused." : "Computing…";
    if (slot == noSlot) return "Select a node to see its value.";
    if (hasErrors(document_.inference().problems(slot))) return "No value until this node's problem is solved.";
    if (!preview)
        return document_.inference().outputs(slot).empty() ? "No value, because of a problem earlier in the graph."
                                                           : pending;
    if (preview->tensor) return preview->tensor->isLoaded() ? "This tensor has no elements." : pending;
    if (preview->thumbnail.failed || preview->thumbnail.madeWithoutFacts) return preview->thumbnail.text;
    return previews_.report().failures.empty() ? pending : "No value: the Problems panel says why.";
}

TensorPane::Content TensorViewer::contentFor(Source source, const Preview* preview, bool compact) const {
    const Inference& inference = document_.inference();
    if (preview && (preview->port != source.port || hasErrors(inference.problems(source.slot)) ||
                    (inference.outputs(source.slot).empty() && !preview->thumbnail.madeWithoutFacts)))
        preview = nullptr;
    Preview shown = preview ? *preview : Preview();
    QString title = source.slot == noSlot ? "" : toQString(document_.outline().nameOf(document_.graph(), source.slot));
    if (shown.tensor) title += "  ·  " + toQString(toString(shown.tensor->type()));
    if (shown.tensor && !shown.tensor->isLoaded()) shown.tensor.reset();
    if (showsReal_ && shown.tensor && shown.tensor->quantization()) dequantize(shown);
    return {.preview = shown,
            .title = title,
            .message = reasonForNoValue(source.slot, preview),
            .lit = explainer_.cellsOf(wireOf(source)),
            .view = static_cast<TensorView>(tabs_->currentIndex()),
            .compact = compact,
            .labels = shown.holdsScores ? classLabelsOf(document_.model()) : std::vector<std::string>()};
}

void TensorViewer::follow() {
    const Source source = current();
    const bool isPinned = previews_.pinned().slot != noSlot;
    const bool showsInputs = explainer_.isAbout(wireOf(source)) && !explainer_.inputs().empty();
    const bool showsPinned = isPinned && !showsInputs;
    inputs_->setVisible(showsInputs);
    pinnedPane_->setVisible(showsPinned);
    arithmetic_->setVisible(!explainer_.text().isEmpty());
    pin_->setText(isPinned ? "Unpin" : "Pin");
    pin_->setVisible(isPinned || source.slot != noSlot);

    TensorPane::Content pinned = contentFor(previews_.pinned(), previews_.findPinned(), true);
    pinned.title.prepend("Pinned: ");
    pinnedPane_->setContent(std::move(pinned));
    const Preview* preview = previews_.find(document_.currentBox());
    TensorPane::Content content = contentFor(source, preview, showsInputs || showsPinned);
    const bool isQuantized = content.preview.tensor && preview->tensor->quantization();
    real_->setVisible(isQuantized);
    real_->setText(showsReal_ ? "Show as stored" : "Show real values");
    QStringList remarks;
    if (content.preview.isSampled) remarks << "From sample data.";
    if (isQuantized) remarks << (showsReal_ ? "Real values." : "As stored.");
    remark_->setText(remarks.join(' '));
    remark_->setToolTip(content.preview.isSampled ? "Drop a picture or an array on an input to use your own." : "");
    remark_->setVisible(!remarks.empty());
    title_->setText(showsInputs ? "Click a cell to follow it back. Esc ends." : showsPinned ? "" : content.title);
    pane_->setContent(std::move(content));

    const StandIn* box = document_.shown().standIn(document_.currentBox());
    const int outputs = box                     ? static_cast<int>(box->outputs.size())
                        : source.slot == noSlot ? 0
                                                : document_.inference().checked(source.slot).outputCount;
    const QSignalBlocker quiet(port_);
    port_->setVisible(outputs > 1);
    port_->setMaximum(std::max(outputs - 1, 0));
    port_->setValue(document_.currentPort());
    Q_EMIT tensorChanged();
}

}  // namespace sw::editor
