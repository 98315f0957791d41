#include "app/editor/viewer/range_bar.h"

#include <QHBoxLayout>
#include <QPainter>
#include <QPushButton>

#include "app/editor/widgets/value_field.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

RangeBar::RangeBar()
    : low_(new ValueField), high_(new ValueField), colours_(new QWidget), toggle_(makeButton("Fix", "link")) {
    setObjectName("range");
    low_->setAccessibleName("Darkest value");
    high_->setAccessibleName("Brightest value");
    for (ValueField* field : {low_, high_}) {
        field->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
        field->setFixedWidth(76);
        field->setAlignment(Qt::AlignHCenter);
        field->setStepping({.whole = false});
        connect(field, &ValueField::committed, this, [this, field](const QString& text) {
            bool isNumber = false;
            ValueRange range = shown_;
            (field == low_ ? range.low : range.high) = text.toDouble(&isNumber);
            if (text.trimmed().isEmpty())
                fix({});
            else if (isNumber && range.low < range.high && std::isfinite(range.high - range.low))
                fix(range);
        });
    }
    connect(toggle_, &QPushButton::clicked, this, [this] { fix(fixed_ ? std::nullopt : std::optional(shown_)); });
    toggle_->setToolTip("Keep this range for every value, or let each choose its own");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(low_);
    row->addWidget(colours_, 1);
    row->addWidget(high_);
    row->addWidget(toggle_);
}

void RangeBar::showRange(const TileGrid& grid, const Statistics& statistics) {
    shown_ = grid.range();
    isHeatMap_ = grid.isHeatMap();
    clipsBelow_ = statistics.minimum < shown_.low;
    clipsAbove_ = statistics.maximum > shown_.high;
    low_->showText(numberText(shown_.low, 3));
    high_->showText(numberText(shown_.high, 3));
    for (ValueField* field : {low_, high_}) setRole(*field, fixed_ ? "cell" : "default");
    toggle_->setText(fixed_ ? "Free" : "Fix");
    colours_->setToolTip(clipsBelow_ || clipsAbove_ ? "Some values lie beyond the pointed end, and take its colour."
                                                    : "");
    update();
}

void RangeBar::fix(std::optional<ValueRange> range) {
    fixed_ = range;
    Q_EMIT fixedChanged();
}

void RangeBar::paintEvent(QPaintEvent*) {
    const QRectF bar(colours_->x(), height() / 2.0 - 5, colours_->width(), 10);
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    for (int step = 0; step <= 16; ++step)
        gradient.setColorAt(step / 16.0,
                            isHeatMap_ ? QColor(heatColour(step / 16.0)) : QColor::fromHsl(0, 0, step * 255 / 16));
    const QPointF left(clipsBelow_ ? 8 : 0, 0);
    const QPointF right(clipsAbove_ ? 8 : 0, 0);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(themeOf(*this).border);
    painter.setBrush(gradient);
    painter.drawPolygon(QPolygonF({bar.topLeft() + left,
                                   bar.topRight() - right,
                                   {bar.right(), bar.center().y()},
                                   bar.bottomRight() - right,
                                   bar.bottomLeft() + left,
                                   {bar.left(), bar.center().y()}}));
}

}  // namespace sw::editor
