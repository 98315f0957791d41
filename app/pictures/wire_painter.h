#pragma once

#include <QPainterPath>

#include "app/pictures/node_painter.h"

namespace sw {

/// How much room before its target a wire needs to change level. The layout leaves this much between columns.
inline constexpr double wireBendWidth = 44;

/// A wire leaves its port, runs level at least past its shape tag, and bends just before its target.
struct WireFigure {
    static WireFigure leaving(const NodeFigure& source, int port, QPointF target);

    QPainterPath path() const;
    QRectF bounds() const;

    QPointF start;
    double levelUntil = 0;
    QPointF end;
};

enum class WireState { Sound, Selected, Faulty, Blocked };

/// How the wire from `source` into a port of `target` looks while neither is selected.
WireState wireStateOf(const NodeFigure& source, const NodeFigure& target, int port);

void paintWire(QPainter& painter, const Theme& theme, const WireFigure& wire, WireState state, Detail detail);

}  // namespace sw
