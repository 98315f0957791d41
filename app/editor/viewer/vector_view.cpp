#include "app/editor/viewer/vector_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

constexpr int classRowHeight = 22;
constexpr int leastPlotHeight = 60;

}  // namespace

bool VectorView::suits(const Tensor& tensor) {
    constexpr int64_t leastLength = 64;
    return tensor.count() >= leastLength && std::ranges::count(tensor.dims(), tensor.count()) == 1;
}

VectorView::VectorView() {
    setMouseTracking(true);
    setAccessibleName("Line plot");
    setCursor(Qt::CrossCursor);
}

void VectorView::setVector(Tensor tensor, const Statistics& statistics, const std::vector<std::string>* labels) {
    constexpr int64_t mostClasses = 5;
    tensor_ = std::move(tensor);
    statistics_ = statistics;
    pointed_.reset();
    std::vector<int64_t> cells(labels ? std::min(tensor_.count(), mostClasses) : 0);
    const auto rank = [this](int64_t cell) {
        const double score = tensor_.at(cell).real();
        return std::pair(std::isnan(score) ? HUGE_VAL : -score, cell);
    };
    const auto all = std::views::iota(0, labels ? static_cast<int>(std::min<int64_t>(tensor_.count(), INT_MAX)) : 0);
    std::partial_sort_copy(all.begin(), all.end(), cells.begin(), cells.end(),
                           [&](int64_t a, int64_t b) { return rank(a) < rank(b); });
    best_.clear();
    for (const int64_t cell : cells)
        best_.push_back({cell, std::ssize(*labels) == tensor_.count() ? toQString((*labels)[cell]).simplified()
                                                                      : QString("class %1").arg(cell)});
    update();
}

int VectorView::classesShown() const {
    return std::min(static_cast<int>(best_.size()), height() / classRowHeight);
}

QRectF VectorView::plot() const {
    const QRectF rest = rect().adjusted(0, classesShown() * classRowHeight + (best_.empty() ? 0 : 6), -1, 0);
    const int line = fontMetrics().height();
    return rest.height() < leastPlotHeight ? QRectF() : rest.adjusted(0, line, 0, -line);
}

std::optional<int64_t> VectorView::cellAt(QPointF point) const {
    if (!QRectF(rect()).contains(point) || tensor_.count() == 0) return {};
    if (const int row = static_cast<int>(point.y()) / classRowHeight; row < classesShown()) return best_[row].index;
    if (plot().isEmpty()) return {};
    return std::min(static_cast<int64_t>(point.x() / plot().width() * static_cast<double>(tensor_.count())),
                    tensor_.count() - 1);
}

double VectorView::levelOf(int64_t cell) const {
    const double span = statistics_.maximum - statistics_.minimum;
    const double value = tensor_.at(cell).real();
    return span > 0 || !std::isfinite(value) ? (value - statistics_.minimum) / span : 0.5;
}

void VectorView::paintClasses(QPainter& painter) const {
    const Theme& theme = themeOf(*this);
    for (int row = 0; row < classesShown(); ++row) {
        const auto& [cell, label] = best_[row];
        const QRectF line(0, row * classRowHeight, width(), classRowHeight - 2);
        const double level = std::isfinite(levelOf(cell)) ? levelOf(cell) : 0;
        painter.fillRect(line, theme.field);
        painter.fillRect(QRectF(line.topLeft(), QSizeF(line.width() * level, line.height())),
                         blend(theme.panel, theme.accent, cell == pointed_ ? 0.45F : 0.28F));
        painter.setPen(theme.text);
        const QRectF text = line.adjusted(6, 0, -6, 0);
        painter.drawText(text, Qt::AlignVCenter, fontMetrics().elidedText(label, Qt::ElideRight, width() - 90));
        painter.drawText(text, Qt::AlignVCenter | Qt::AlignRight, numberText(tensor_.at(cell).real(), 3));
    }
}

void VectorView::paintLine(QPainter& painter) const {
    const Theme& theme = themeOf(*this);
    const QRectF area = plot();
    const QRectF labels = area.adjusted(0, -fontMetrics().height(), 0, fontMetrics().height());
    painter.fillRect(area, blend(theme.panel, theme.field, 0.6F));
    painter.setPen(theme.mutedText);
    painter.drawText(labels, Qt::AlignTop, numberText(statistics_.maximum, 4));
    painter.drawText(labels, Qt::AlignBottom, numberText(statistics_.minimum, 4));
    painter.drawText(labels, Qt::AlignBottom | Qt::AlignRight, QString("index 0 to %1").arg(tensor_.count() - 1));

    const auto pointOf = [&](int64_t cell) {
        return QPointF((static_cast<double>(cell) + 0.5) / static_cast<double>(tensor_.count()) * area.width(),
                       area.bottom() - levelOf(cell) * area.height());
    };
    // Each column of pixels shows its lowest and its highest value, so that no spike is lost.
    const int64_t columns = std::min<int64_t>(tensor_.count(), width());
    QPolygonF line;
    for (int64_t column = 0; column < columns; ++column) {
        QPointF low(0, -HUGE_VAL);
        QPointF high(0, HUGE_VAL);
        for (int64_t cell = column * tensor_.count() / columns; cell < (column + 1) * tensor_.count() / columns;
             ++cell) {
            const QPointF point = pointOf(cell);
            if (!std::isfinite(point.y())) continue;
            if (point.y() > low.y()) low = point;
            if (point.y() < high.y()) high = point;
        }
        if (std::isfinite(low.y())) line << (low.x() < high.x() ? low : high) << (low.x() < high.x() ? high : low);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.accent, 1));
    painter.drawPolyline(line);
    painter.setBrush(theme.accent);
    if (pointed_ && std::isfinite(levelOf(*pointed_))) painter.drawEllipse(pointOf(*pointed_), 3, 3);
}

void VectorView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    paintClasses(painter);
    if (!plot().isEmpty() && tensor_.count() > 0) paintLine(painter);
}

void VectorView::mouseMoveEvent(QMouseEvent* event) {
    pointed_ = cellAt(event->position());
    Q_EMIT pointed(pointed_);
    update();
}

void VectorView::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position()); cell && event->button() == Qt::LeftButton) Q_EMIT chosen(*cell);
}

void VectorView::leaveEvent(QEvent*) {
    Q_EMIT pointed(pointed_ = std::nullopt);
    update();
}

}  // namespace sw::editor
