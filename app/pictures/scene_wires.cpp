#include "app/pictures/scene.h"

#include <QLineF>
#include <algorithm>

namespace sw {
namespace {

/// From the middle of the area to the nearest part of the wire that lies in it.
double distanceWithin(const WireFigure& wire, const QRectF& area) {
    double least = HUGE_VAL;
    for (const QPolygonF& points : wire.path().toSubpathPolygons()) {
        for (qsizetype k = 1; k < points.size(); ++k) {
            const QPointF along = points[k] - points[k - 1];
            const double share = QPointF::dotProduct(area.center() - points[k - 1], along) /
                                 std::max(QPointF::dotProduct(along, along), 1e-9);
            const QPointF nearest = points[k - 1] + along * std::clamp(share, 0.0, 1.0);
            if (area.contains(nearest)) least = std::min(least, QLineF(nearest, area.center()).length());
        }
    }
    return least;
}

}  // namespace

std::optional<WireFigure> Scene::directWire(Slot slot, int port) const {
    const Source origin = originOf(slot, port);
    if (origin.slot == noSlot) return {};
    const NodeFigure& from = figure(origin.slot);
    const int output = origin.port < std::ssize(from.outputs) ? std::max(origin.port, 0) : 0;
    return WireFigure::leaving(from, output, figures_[slot].inputAt(port));
}

WireState Scene::stateOfWire(Slot slot, int port) const {
    const Slot from = originOf(slot, port).slot;
    const WireState state = wireStateOf(figure(from), figure(slot), port);
    return state == WireState::Sound && (isSelected(slot) || isSelected(from)) ? WireState::Selected : state;
}

ObstacleFinder Scene::obstacleFinder() const {
    return [this](const QRectF& area) {
        std::vector<QRectF> obstacles;
        for (const Slot box : nodes_.within(area)) {
            if (box == lifted_) continue;
            const NodeFigure& own = figure(box);
            obstacles.push_back(own.box().adjusted(0, own.isStack ? -10 : 0, 0, own.amount.isEmpty() ? 0 : 5));
            for (int port = 0; port < std::ssize(own.outputs); ++port)
                if (!own.tagAt(port).isEmpty()) obstacles.push_back(own.tagAt(port));
        }
        return obstacles;
    };
}

Scene::Route& Scene::routeOf(Slot slot, int port) const {
    const auto [entry, isNew] = routes_.try_emplace({slot, port});
    std::optional<WireFigure>& wire = entry->second.wire;
    if (isNew) wire = directWire(slot, port);
    if (isNew && wire) wire->detour = detourFor(*wire, originOf(slot, port).port, port, obstacleFinder());
    return entry->second;
}

std::optional<WireFigure> Scene::routedWire(Slot slot, int port, int depth) const {
    constexpr int deepest = 24;
    Route& route = routeOf(slot, port);
    if (!route.wire || !route.wire->detour || route.isClearOfWires || depth > deepest) return route.wire;
    // Direct wires keep their lanes, and then shorter ones do, whichever is asked for first.
    const auto precedence = [](const WireFigure& wire, Slot box, int input) {
        return std::tuple(wire.detour.has_value(), std::abs(wire.end.x() - wire.start.x()), box, input);
    };
    const QRectF near = laneOf(*route.wire).adjusted(0, -80, 0, 80);
    std::vector<QRectF> taken;
    for (const Slot box : wireTargetsIn(near)) {
        for (int input = 0; input < std::ssize(shown_.inputsOf(box)); ++input) {
            const std::optional<WireFigure>& other = routeOf(box, input).wire;
            if (!other || precedence(*other, box, input) >= precedence(*route.wire, slot, port) ||
                !laneOf(*other).intersects(near))
                continue;
            // Detours of one value may share a lane, as the branches of one wire.
            if (!other->detour || originOf(box, input) != originOf(slot, port))
                taken.push_back(laneOf(*routedWire(box, input, depth + 1)));
        }
    }
    shiftClearOf(*route.wire, taken, obstacleFinder());
    route.isClearOfWires = true;
    return route.wire;
}

std::vector<Hit> Scene::wiresIn(const QRectF& area) const {
    std::vector<std::pair<double, Hit>> crossing;
    for (const Slot slot : wireTargetsIn(area)) {
        for (int port = 0; slot != lifted_ && port < std::ssize(shown_.inputsOf(slot)); ++port) {
            const std::optional<WireFigure> incoming = wire(slot, port);
            const double distance =
                incoming && incoming->bounds().intersects(area) ? distanceWithin(*incoming, area) : HUGE_VAL;
            if (distance < HUGE_VAL) crossing.emplace_back(distance, Hit{Hit::Part::Input, slot, port});
        }
    }
    if (crossing.empty()) return {};
    const auto nearest = std::ranges::min(crossing, {}, &std::pair<double, Hit>::first);
    std::vector<Hit> together;
    for (const auto& [distance, input] : crossing)
        if (distance < nearest.first + 1 &&
            originOf(input.slot, input.port) == originOf(nearest.second.slot, nearest.second.port))
            together.push_back(input);
    return together;
}

}  // namespace sw
