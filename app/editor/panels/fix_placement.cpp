#include "app/editor/panels/fix_placement.h"

#include <algorithm>
#include "app/pictures/wire_painter.h"

namespace sw::editor {

namespace {

/// A fix defines a whole block anew. For the block that has been entered, that becomes the edits of its nodes.
Patch withinEnteredBlock(const Document& document, const Patch& fix) {
    const Graph& graph = document.graph();
    Patch patch;
    for (const Patch::Edit& edit : fix.edits) {
        const auto* definition = std::get_if<Patch::SetBlock>(&edit);
        if (!definition || definition->name != document.block()) {
            patch.edits.push_back(edit);
            continue;
        }
        for (const NodePtr& node : graph.nodes())
            if (!definition->block->find(node->id)) patch.remove(node->id).place(node->id, std::nullopt);
        for (const NodePtr& node : definition->block->nodes())
            if (node.get() != graph.find(node->id)) patch.put(*node);
    }
    return patch;
}

}  // namespace

Patch withNewNodesPlaced(const Document& document, Slot faulty, Patch fix) {
    fix = withinEnteredBlock(document, fix);
    constexpr QSizeF room(NodeFigure::width + 100, 195);
    constexpr double column = room.width() + wireBendWidth;
    const Graph& graph = document.graph();
    const auto boundsOf = [&](Slot slot) { return figureOf(document.shown(), slot).bounds(); };
    const Position reader = graph.position(faulty).value_or(Position{});

    std::vector<std::string> added;
    bool cramped = false;
    for (const Patch::Edit& edit : fix.edits) {
        const auto* put = std::get_if<Patch::SetNode>(&edit);
        if (!put || !put->node || graph.find(put->id) || std::ranges::count(added, put->id) > 0) continue;
        added.push_back(put->id);
        for (const Wire& wire : put->node->inputs)
            if (const Slot source = document.shown().originOf({graph.slotOf(wire.node), wire.port}).slot;
                source != noSlot)
                cramped = cramped || boundsOf(source).right() > reader.x - column;
    }
    if (added.empty()) return fix;

    QRectF place({cramped ? reader.x : reader.x - column, reader.y}, room);
    std::vector<QRectF> blockers;
    for (const Slot slot : document.shown().boxes()) {
        const std::optional<Position>& at = graph.position(slot);
        if (!at) continue;
        if (cramped && at->x >= reader.x)
            fix.place(graph.idOf(slot), Position{at->x + column, at->y});
        else if (std::abs(at->x - place.left()) < 2 * column)
            blockers.push_back(boundsOf(slot));
    }
    std::ranges::sort(blockers, {}, &QRectF::top);
    for (const std::string& id : added) {
        for (const QRectF& blocker : blockers)
            if (blocker.intersects(place)) place.moveTop(std::ceil(blocker.bottom()) + 20);
        fix.place(id, Position{place.left(), place.top()});
        place.translate(0, room.height());
    }
    return fix;
}

}  // namespace sw::editor
