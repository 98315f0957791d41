#include "app/pictures/wire_router.h"

#include <algorithm>
#include <cmath>

namespace sw {
namespace {

/// No window shows both ends of a longer wire.
constexpr double longestRouted = 20000;
constexpr double clearance = 11;
constexpr double laneSpacing = 6;

// These two are most of routing's work, and Qt's `normalized` and `intersects` are calls into its library.
QRectF around(QPointF a, QPointF b) {
    return {std::min(a.x(), b.x()) - 1, std::min(a.y(), b.y()) - 1, std::abs(a.x() - b.x()) + 2,
            std::abs(a.y() - b.y()) + 2};
}

bool meets(const QRectF& a, const QRectF& b) {
    return a.left() < b.right() && b.left() < a.right() && a.top() < b.bottom() && b.top() < a.bottom();
}

bool meetsAny(const std::vector<QRectF>& rects, const QRectF& area) {
    return std::ranges::any_of(rects, [&](const QRectF& rect) { return meets(rect, area); });
}

bool isClear(const WireFigure& wire, const ObstacleFinder& obstaclesIn) {
    // A wire to a neighbour that stands too close has no better way.
    if (wire.end.x() < wire.levelUntil + 12)
        return wire.end.x() > wire.start.x() && std::abs(wire.end.y() - wire.start.y()) < 60;
    const QRectF level =
        around({wire.levelUntil + 2, wire.start.y()}, {std::max(wire.levelUntil + 2, wire.bendsAt()), wire.start.y()});
    const QRectF bend = around({(wire.bendsAt() + wire.end.x()) / 2, wire.start.y()}, {wire.end.x() - 4, wire.end.y()});
    const std::vector<QRectF> obstacles = obstaclesIn(level | bend);
    return !meetsAny(obstacles, level) && !meetsAny(obstacles, bend);
}

/// Where a wire can climb between two heights: at `x`, or else beyond the boxes in the way, on one side.
double clearColumn(const std::vector<QRectF>& obstacles, double x, double from, double to, int side) {
    for (bool moved = true; std::exchange(moved, false);) {
        for (const QRectF& box : obstacles) {
            // A shape tag is no reason to move, since a wire is seen to pass under it.
            if (box.height() < NodeFigure::headerHeight || !meets(box, around({x, from}, {x, to}))) continue;
            x = side > 0 ? box.right() + clearance : box.left() - clearance;
            moved = true;
        }
    }
    return x;
}

}  // namespace

std::optional<WireFigure::Detour> detourFor(const WireFigure& wire, int fromPort, int toPort,
                                            const ObstacleFinder& obstaclesIn) {
    const QPointF start = wire.start;
    const QPointF end = wire.end;
    if ((end - start).manhattanLength() > longestRouted || isClear(wire, obstaclesIn)) return std::nullopt;
    const double leavesAt = start.x() + 16 + 5 * (fromPort % 4);
    const double returnsAt = end.x() - 12 - 5 * (toPort % 4);
    const QRectF span = around({leavesAt, start.y()}, {returnsAt, end.y()});
    const std::vector<QRectF> obstacles =
        obstaclesIn(span.adjusted(-2 * NodeFigure::width, -farthestDetour, 2 * NodeFigure::width, farthestDetour));
    std::vector<double> lanes{end.y()};
    for (const QRectF& box : obstacles)
        if (box.right() > span.left() && box.left() < span.right())
            lanes.insert(lanes.end(), {box.top() - clearance, box.bottom() + clearance});
    const auto length = [&](double lane) {
        return std::pair(std::round(std::abs(lane - start.y()) + std::abs(lane - end.y())), std::abs(lane - end.y()));
    };
    std::ranges::sort(lanes, {}, length);
    // The boxes of one row all give the same lanes.
    lanes.erase(std::ranges::unique(lanes).begin(), lanes.end());
    for (const double lane : lanes) {
        if (length(lane).first > span.height() + farthestDetour) break;
        const WireFigure::Detour way{clearColumn(obstacles, leavesAt, start.y(), lane, 1), lane,
                                     clearColumn(obstacles, returnsAt, lane, end.y(), -1)};
        const QRectF run = around({way.leavesAt, lane}, {way.returnsAt, lane}).adjusted(0, -4, 0, 4);
        const bool endsAreClear =
            (way.leavesAt == leavesAt ||
             !meetsAny(obstacles, around({wire.levelUntil + 2, start.y()},
                                         {std::max(way.leavesAt, wire.levelUntil + 2), start.y()}))) &&
            !meetsAny(obstacles, around({way.returnsAt, end.y()}, {end.x() - 4, end.y()}));
        // Going back at the target's own height would pass through it.
        if (endsAreClear && !meetsAny(obstacles, run)) return way;
    }
    return std::nullopt;
}

QRectF laneOf(const WireFigure& wire) {
    const QRectF line =
        wire.detour ? around({wire.detour->leavesAt, wire.detour->lane}, {wire.detour->returnsAt, wire.detour->lane})
                    : around(wire.start, {wire.bendsAt(), wire.start.y()});
    return line.adjusted(0, -1.5, 0, 1.5);
}

void shiftClearOf(WireFigure& wire, const std::vector<QRectF>& lanes, const ObstacleFinder& obstaclesIn) {
    constexpr int mostSteps = 12;
    const QRectF wanted = laneOf(wire);
    if (!meetsAny(lanes, wanted)) return;
    const std::vector<QRectF> obstacles =
        obstaclesIn(wanted.adjusted(0, -mostSteps * laneSpacing, 0, mostSteps * laneSpacing));
    for (int step = 1; step <= mostSteps; ++step) {
        for (const double shift : {-step * laneSpacing, step * laneSpacing}) {
            if (meetsAny(lanes, wanted.translated(0, shift)) || meetsAny(obstacles, wanted.translated(0, shift)))
                continue;
            wire.detour->lane += shift;
            return;
        }
    }
}

}  // namespace sw
