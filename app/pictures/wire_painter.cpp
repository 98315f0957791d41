#include "app/pictures/wire_painter.h"

#include <QPainter>
#include <algorithm>

namespace sw {
namespace {

/// How far a wire that must double back swings out at each end.
constexpr double wireSwing = 70;

QPainterPath withRoundCorners(const std::vector<QPointF>& points) {
    constexpr double radius = 10;
    const auto toward = [](QPointF corner, QPointF other) {
        const double length = QLineF(corner, other).length();
        return length == 0 ? corner : corner + (other - corner) * std::min(radius / length, 0.5);
    };
    QPainterPath path(points.front());
    for (size_t k = 1; k + 1 < points.size(); ++k) {
        path.lineTo(toward(points[k], points[k - 1]));
        path.quadTo(points[k], toward(points[k], points[k + 1]));
    }
    path.lineTo(points.back());
    return path;
}

}  // namespace

WireFigure WireFigure::leaving(const NodeFigure& source, int port, QPointF target) {
    return {source.outputAt(port), source.tagAt(port).right(), target};
}

QPainterPath WireFigure::path() const {
    if (detour) {
        const auto [leavesAt, lane, returnsAt] = *detour;
        return withRoundCorners(
            {start, {leavesAt, start.y()}, {leavesAt, lane}, {returnsAt, lane}, {returnsAt, end.y()}, end});
    }
    const double room = end.x() - levelUntil;
    const QPointF bend(bendsAt(), start.y());
    const double pull =
        room >= wireBendWidth / 2 ? (end.x() - bend.x()) * 0.7 : std::min(wireSwing, wireBendWidth * 0.6 - room / 2);
    QPainterPath path(start);
    path.lineTo(bend);
    path.cubicTo(bend + QPointF(pull, 0), end - QPointF(pull, 0), end);
    return path;
}

QRectF WireFigure::bounds() const {
    if (detour) {
        const QPolygonF corners({start, {detour->leavesAt, detour->lane}, {detour->returnsAt, detour->lane}, end});
        return corners.boundingRect().adjusted(-4, -4, 4, 4);
    }
    return {QPointF(std::min(start.x(), end.x() - wireSwing), std::min(start.y(), end.y()) - 4),
            QPointF(std::max(levelUntil + wireSwing, end.x()), std::max(start.y(), end.y()) + 4)};
}

WireState wireStateOf(const NodeFigure& source, const NodeFigure& target, int port) {
    if (target.inputs[port].faulty) return WireState::Faulty;
    const bool flows = source.state != NodeFigure::State::Error && source.state != NodeFigure::State::Blocked;
    return flows ? WireState::Sound : WireState::Blocked;
}

void paintWire(QPainter& painter, const Theme& theme, const WireFigure& wire, WireState state, Detail detail) {
    QPen pen(theme.wire, 1.6);
    switch (state) {
        case WireState::Sound: break;
        case WireState::Selected: pen = QPen(theme.accent, 2); break;
        case WireState::Faulty: pen = QPen(theme.error, 2, Qt::DashLine); break;
        case WireState::Blocked: pen = QPen(blend(theme.canvas, theme.wire, 0.6F), 1.6, Qt::DotLine); break;
    }
    if (detail == Detail::Boxes) {
        painter.setPen(QPen(pen.color(), 0));
        const QPointF bend(std::max(wire.start.x(), wire.end.x() - wireBendWidth), wire.start.y());
        painter.drawLine(wire.start, bend);
        painter.drawLine(bend, wire.end);
        return;
    }
    if (detail == Detail::Pictures) pen.setWidthF(pen.widthF() * 2);
    painter.strokePath(wire.path(), pen);
}

}  // namespace sw
