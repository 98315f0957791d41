#pragma once

#include <QPainterPath>

#include "app/pictures/node_painter.h"

namespace sw {

/// How much room before its target a wire needs to change level. The layout leaves this much between columns.
inline constexpr double wireBendWidth = 44;

/// A wire leaves its port, runs level at least past its shape tag, and bends just before its target; unless it takes a
/// detour.
struct WireFigure {
    /// It turns off at `leavesAt`, runs level along the lane, and turns to its target at `returnsAt`.
    struct Detour {
        double leavesAt = 0;
        double lane = 0;
        double returnsAt = 0;
    };

    static WireFigure leaving(const NodeFigure& source, int port, QPointF target);

    QPainterPath path() const;
    QRectF bounds() const;
    /// Where it starts to bend, without a detour.
    double bendsAt() const { return std::max(levelUntil, end.x() - wireBendWidth - 8); }

    QPointF start;
    double levelUntil = 0;
    QPointF end;
    std::optional<Detour> detour;
};

enum class WireState { Sound, Selected, Faulty, Blocked };

/// How the wire from `source` into a port of `target` looks while neither is selected.
WireState wireStateOf(const NodeFigure& source, const NodeFigure& target, int port);

void paintWire(QPainter& painter, const Theme& theme, const WireFigure& wire, WireState state, Detail detail);

}  // namespace sw
