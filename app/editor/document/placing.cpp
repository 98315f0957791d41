#include "app/editor/document/placing.h"

#include <algorithm>
#include <cmath>

#include "app/pictures/arrange_nodes.h"

namespace sw::editor {

void NeighbourPlacer::place(Slot box, Slot neighbour, int side) {
    constexpr QSizeF room(NodeFigure::width + 100, 200);
    if (placed_.contains(box)) return;
    if (placed_.empty())
        for (const Slot other : shown_.boxes())
            if (const auto& at = shown_.graph().position(other)) taken_.emplace(at->x, at->y);
    const Position beside = (neighbour == noSlot ? std::nullopt : positionOf(neighbour)).value_or(Position{});
    Position at{beside.x + side * (room.width() + 20), beside.y};
    std::vector<double> tops;
    for (auto other = taken_.upper_bound(at.x - room.width());
         other != taken_.end() && other->first < at.x + room.width(); ++other)
        tops.push_back(other->second);
    std::ranges::sort(tops);
    for (const double top : tops)
        if (std::abs(top - at.y) < room.height()) at.y = top + room.height();
    taken_.emplace(at.x, at.y);
    placed_[box] = at;
    patch_.place(shown_.graph().idOf(box), at);
}

std::optional<Position> NeighbourPlacer::positionOf(Slot box) const {
    return placed_.contains(box) ? placed_.at(box) : shown_.graph().position(box);
}

std::vector<Slot> strandedBy(const Projection& shown, const Applied& edit, const std::vector<Slot>& affected) {
    const Graph& graph = shown.graph();
    std::vector<Slot> unplaced;
    std::set<Slot> seen;
    const auto consider = [&](Slot slot) {
        if (graph.node(slot) && !graph.position(slot) && seen.insert(slot).second) unplaced.push_back(slot);
    };
    const auto considerNeighbours = [&](Slot slot) {
        for (const Source& source : graph.sources(slot)) consider(source.slot);
        std::ranges::for_each(graph.consumers(slot), consider);
    };
    for (const Patch::Edit& undoing : edit.inverse.edits)
        if (const auto* before = std::get_if<Patch::SetNode>(&undoing); before && before->node)
            for (const Wire& wire : before->node->inputs) consider(graph.slotOf(wire.node));
    std::ranges::for_each(affected, consider);
    std::ranges::for_each(edit.changes.nodes, considerNeighbours);
    std::ranges::for_each(edit.changes.moved, consider);
    std::ranges::for_each(edit.changes.moved, considerNeighbours);
    for (size_t next = 0; next < unplaced.size();) considerNeighbours(unplaced[next++]);
    return unplaced;
}

Patch placeUnplaced(const Projection& shown, std::vector<Slot> candidates) {
    constexpr size_t mostPlacedSingly = 64;
    std::erase_if(candidates, [&](Slot slot) { return shown.graph().position(slot) || !shown.isBox(slot); });
    if (candidates.empty()) return {};
    if (candidates.size() > mostPlacedSingly || candidates.size() == shown.boxes().size())
        return arrangeUnplaced(shown);

    NeighbourPlacer placer(shown);
    const auto placeBeside = [&](Slot box) {
        for (const Slot reader : shown.readersOf(box))
            if (placer.positionOf(reader)) placer.place(box, reader, -1);
        for (const Source value : shown.inputsOf(box))
            if (const Slot origin = shown.originOf(value).slot; origin != noSlot && placer.positionOf(origin))
                placer.place(box, origin, 1);
        return placer.positionOf(box).has_value();
    };
    for (size_t placed = 1; placed > 0;) placed = std::erase_if(candidates, placeBeside);
    // What is wired to nothing in view goes beside the first box that has a place.
    for (const Slot box : candidates) {
        const std::vector<Slot> all = shown.boxes();
        placer.place(
            box,
            *std::ranges::find_if(all, [&](Slot other) { return placer.positionOf(other) || other == all.back(); }),
            -1);
    }
    return placer.patch();
}

}  // namespace sw::editor
