#include "app/pictures/arrange_nodes.h"

#include <cmath>

#include "app/pictures/folding.h"
#include "app/pictures/wire_painter.h"
#include "core/layout/layout.h"

namespace sw {

Patch arrangeNodes(const Graph& graph, const Inference& inference, std::vector<Slot> nodes, Position origin,
                   Bodies bodies) {
    nodes = withoutFolded(graph, std::move(nodes));
    // A node whose shape is not known yet will want a tag once it is repaired.
    constexpr double roomForUnknownTag = 80;
    std::vector<int> boxOf(graph.slotCount(), -1);
    std::vector<layout::Box> boxes;
    for (const Slot slot : nodes) {
        const NodeFigure figure = figureOf(graph, inference, slot, bodies);
        const double spare = figure.tagAt(0).isEmpty() ? roomForUnknownTag : 0;
        boxOf[slot] = static_cast<int>(boxes.size());
        boxes.push_back({figure.bounds().right() - figure.corner.x() + spare, figure.box().height()});
    }
    std::vector<layout::Link> links;
    for (const Slot slot : nodes) {
        for (const Source& source : graph.sources(slot)) {
            if (source.slot == noSlot || boxOf[source.slot] < 0) continue;
            const int from = boxOf[source.slot];
            const double drop = std::clamp(NodeFigure().outputAt(source.port).y(), 1.0, boxes[from].height);
            links.push_back({from, boxOf[slot], drop});
        }
    }
    const std::vector<layout::Point> corners = layout::arrange(boxes, links, {.columns = wireBendWidth, .rows = 28});
    Patch patch;
    for (size_t box = 0; box < nodes.size(); ++box)
        patch.place(graph.idOf(nodes[box]),
                    Position{std::round(origin.x + corners[box].x), std::round(origin.y + corners[box].y)});
    return patch;
}

Patch arrangeUnplaced(const Graph& graph, const Inference& inference, Bodies bodies) {
    std::vector<Slot> unplaced = withoutFolded(graph, graph.nodeSlots());
    std::erase_if(unplaced, [&](Slot slot) { return graph.position(slot).has_value(); });
    if (unplaced.empty()) return {};
    QRectF taken;
    for (const Slot slot : graph.nodeSlots())
        if (graph.position(slot)) taken |= figureOf(graph, inference, slot).box();
    return arrangeNodes(graph, inference, unplaced,
                        taken.isNull() ? Position{} : Position{taken.left(), taken.bottom() + 60}, bodies);
}

}  // namespace sw
