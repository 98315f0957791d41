#pragma once

#include "app/pictures/wire_painter.h"

#include <functional>

// A file stores positions but no routes, so a wire's way follows from the boxes around it.
namespace sw {

/// How far above or below its ends a wire may go.
inline constexpr double farthestDetour = 600;

/// The boxes and the shape tags that may meet an area.
using ObstacleFinder = std::function<std::vector<QRectF>(const QRectF& area)>;

/// The nearest way round, for a wire that would pass behind a box or must go backwards. Wires at different ports turn
/// at different places.
std::optional<WireFigure::Detour> detourFor(const WireFigure& wire, int fromPort, int toPort,
                                            const ObstacleFinder& obstaclesIn);

/// The stretch that a wire runs level along, as a rectangle that another wire should keep out of.
QRectF laneOf(const WireFigure& wire);

/// Moves a detour's lane clear of other lanes, by as little as it takes without running into a box.
void shiftClearOf(WireFigure& wire, const std::vector<QRectF>& lanes, const ObstacleFinder& obstaclesIn);

}  // namespace sw
