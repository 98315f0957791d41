#include "app/editor/viewer/overlay_legend.h"

#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

#include "app/editor/panels/widgets.h"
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
    bar_->setFixedHeight(8);
    QPushButton* hide = makeButton("Hide", "link");
    connect(hide, &QPushButton::clicked, this, [this] { overlay_.choose(Measure::None); });
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(10, 6, 10, 6);
    grid->setVerticalSpacing(1);
    grid->setColumnStretch(0, 1);
    grid->addWidget(title_, 0, 0);
    grid->addWidget(hide, 0, 1, Qt::AlignRight | Qt::AlignTop);
    grid->addWidget(bar_, 1, 0, 1, 2);
    grid->addWidget(low_, 2, 0);
    grid->addWidget(high_, 2, 1, Qt::AlignRight);
    for (int rank = 0; rank < std::ssize(leaders_); ++rank) {
        leaders_[rank] = {makeButton({}, "link"), makeLabel({})};
        grid->addWidget(leaders_[rank].name, 3 + rank, 0);
        grid->addWidget(leaders_[rank].amount, 3 + rank, 1, Qt::AlignRight);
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
