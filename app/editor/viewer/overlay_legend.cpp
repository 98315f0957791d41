#include "app/editor/viewer/overlay_legend.h"

#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

#include <QHBoxLayout>
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

OverlayLegend::OverlayLegend(Overlay& overlay)
    : overlay_(overlay),
      title_(makeParagraph({})),
      bar_(new QWidget),
      low_(makeLabel({}, "muted")),
      high_(makeLabel({}, "muted")) {
    setObjectName("legend");
    setProperty("role", "card");
    title_->setObjectName("measure");
    bar_->setFixedSize(90, 8);
    title_->setWordWrap(false);
    QPushButton* hide = makeButton("Hide", "link");
    connect(hide, &QPushButton::clicked, this, [this] { overlay_.choose(Measure::None); });
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 3, 10, 3);
    column->setSpacing(0);
    auto* scale = new QHBoxLayout;
    auto* highest = new QHBoxLayout;
    for (QHBoxLayout* row : {scale, highest}) {
        row->setSpacing(6);
        column->addLayout(row);
    }
    scale->addWidget(title_, 1);
    for (QWidget* part : std::array<QWidget*, 3>{low_, bar_, high_}) scale->addWidget(part);
    scale->addSpacing(6);
    scale->addWidget(hide);
    highest->setAlignment(Qt::AlignLeft);
    for (int rank = 0; rank < std::ssize(leaders_); ++rank) {
        leaders_[rank] = {makeButton({}, "link"), makeLabel({})};
        highest->addWidget(leaders_[rank].name);
        highest->addWidget(leaders_[rank].amount);
        highest->addSpacing(10);
        connect(leaders_[rank].name, &QPushButton::clicked, this,
                [this, rank] { Q_EMIT nodeChosen(overlay_.readings()[rank].node); });
    }
    connect(&overlay, &Overlay::changed, this, &OverlayLegend::refresh);
    refresh();
}

QString OverlayLegend::title() const {
    const Measure measure = overlay_.measure();
    if (measure == Measure::Error) {
        const QString other = toQString(overlay_.against().filename().string());
        return "Own error against " +
               (other.isEmpty() ? "the reference" : fontMetrics().elidedText(other, Qt::ElideMiddle, 130));
    }
    const std::vector<Reading>& readings = overlay_.readings();
    const QString name = measure == Measure::Time ? "Time" : measure == Measure::Memory ? "Memory" : "Arithmetic";
    double total = 0;
    for (const Reading& reading : readings) total += reading.amount;
    return readings.empty() ? name : name + ": " + amountText(measure, total) + " in all";
}

void OverlayLegend::refresh() {
    const Measure measure = overlay_.measure();
    const std::vector<Reading>& readings = overlay_.readings();
    const auto [low, high] = overlay_.scale();
    title_->setText(title());
    low_->setText(measure == Measure::Error ? "≤ " + amountText(measure, low) : "0");
    high_->setText((measure == Measure::Error ? "≥ " : "") + amountText(measure, high));
    for (QWidget* part : std::array<QWidget*, 3>{bar_, low_, high_}) part->setVisible(!readings.empty());
    for (size_t rank = 0; rank < leaders_.size(); ++rank) {
        const auto [name, amount] = leaders_[rank];
        const bool leads = rank < readings.size() && readings[rank].amount > 0;
        name->setVisible(leads);
        amount->setVisible(leads);
        if (!leads) continue;
        name->setText(plainLabel(fontMetrics().elidedText(toQString(readings[rank].node), Qt::ElideMiddle, 130)));
        amount->setText(amountText(measure, readings[rank].amount));
    }
    setHidden(measure == Measure::None);
}

void OverlayLegend::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    if (bar_->isHidden()) return;
    QLinearGradient gradient(bar_->geometry().topLeft(), bar_->geometry().topRight());
    for (const double level : {0.0, 1.0}) gradient.setColorAt(level, gaugeColour(themeOf(*this), level));
    QPainter(this).fillRect(bar_->geometry(), gradient);
}

}  // namespace sw::editor
