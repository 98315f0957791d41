#include "app/editor/document/grouping.h"

#include <algorithm>
#include <cmath>

#include "app/editor/document/document.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/frames.h"
#include "core/outline/view_state.h"

namespace sw::editor {
namespace {

bool liesWithin(const Projection& shown, Slot box, GroupId group) {
    const GroupId around = shown.groupAround(box);
    return around != noGroup && shown.outline().holds(group, around);
}

/// Boxes that move as one: a box by itself, or a group that is unfolded.
struct Cluster {
    QRectF area;
    std::vector<Slot> boxes;
};

std::vector<Cluster> clustersBeside(const Projection& shown, GroupId group) {
    std::map<std::pair<GroupId, Slot>, Cluster> clusters;
    for (const Slot box : shown.boxes()) {
        if (liesWithin(shown, box, group) || box == shown.slotOf(group)) continue;
        GroupId outermost = noGroup;
        for (GroupId around = shown.groupAround(box); around != noGroup && !shown.outline().holds(around, group);
             around = shown.outline()[around].parent)
            outermost = around;
        Cluster& cluster = clusters[{outermost, outermost == noGroup ? box : noSlot}];
        cluster.area |= figureOf(shown, box).box();
        cluster.boxes.push_back(box);
    }
    std::vector<Cluster> all;
    all.reserve(clusters.size());
    for (auto& entry : clusters) all.push_back(std::move(entry.second));
    return all;
}

/// A group that took `before` now takes `size`. What stands after it or below it moves by the difference.
Patch makeWay(const Projection& shown, GroupId group, const QRectF& before, QSizeF size) {
    const std::vector<Cluster> clusters = clustersBeside(shown, group);
    const auto isBelow = [&](const Cluster& cluster) { return cluster.area.top() >= before.bottom(); };
    double lowestStaying = before.top() + size.height();
    double highestBelow = HUGE_VAL;
    for (const Cluster& cluster : clusters) {
        if (isBelow(cluster))
            highestBelow = std::min(highestBelow, cluster.area.top());
        else
            lowestStaying = std::max(lowestStaying, cluster.area.bottom());
    }
    const QPointF down(0, std::max(size.height() - before.height(), std::min(lowestStaying + 20 - highestBelow, 0.0)));
    const QPointF along(size.width() - before.width(), 0);

    Patch patch;
    for (const Cluster& cluster : clusters) {
        const bool isAfter = cluster.area.left() > before.center().x() && cluster.area.bottom() > before.top();
        if (!isBelow(cluster) && !isAfter) continue;
        const QPoint shift = (isBelow(cluster) ? down : along).toPoint();
        for (const Slot box : cluster.boxes) {
            const Position at = shown.graph().position(box).value_or(Position{});
            patch.place(shown.graph().idOf(box), Position{at.x + shift.x(), at.y + shift.y()});
        }
    }
    return patch;
}

Patch setOpen(const Projection& shown, GroupId group, bool isOpen) {
    Value::List paths = listOf(viewStateOf(shown.graph())["open"]);
    const Value path = shown.outline()[group].path;
    std::erase(paths, path);
    if (isOpen) paths.push_back(path);
    return {{Patch::SetExtras{withViewState(shown.graph(), {{"open", paths}})}}};
}

/// A projection with one group more or one fewer unfolded, of a copy of the graph.
struct Trial {
    Trial(const Projection& now, GroupId group)
        : graph(now.graph()), shown(graph, now.inference(), now.outline(), toggled(now.view(), group)) {}

    static View toggled(View view, GroupId group) {
        if (view.open.erase(group) == 0) view.open.insert(group);
        return view;
    }

    Graph graph;
    Projection shown;
};

std::vector<Slot> boxesWithin(const Projection& shown, GroupId group) {
    std::vector<Slot> boxes = shown.boxes();
    std::erase_if(boxes, [&](Slot box) { return !liesWithin(shown, box, group); });
    return boxes;
}

QRectF frameOf(const Projection& shown, GroupId group) {
    QRectF contents;
    for (const Slot box : shown.boxes())
        if (shown.groupAround(box) == group) contents |= figureOf(shown, box).bounds();
    for (const GroupId child : shown.outline()[group].children)
        if (shown.isUnfolded(child)) contents |= frameOf(shown, child);
    return contents.isNull() ? contents : frameAround(contents);
}

}  // namespace

Patch withNewNodesGrouped(const Projection& shown, Patch patch) {
    if (shown.isFlat()) return patch;
    std::optional<GroupId> group;
    for (Patch::Edit& edit : patch.edits) {
        auto* put = std::get_if<Patch::SetNode>(&edit);
        if (!put || !put->node || shown.graph().find(put->id) || put->node->extras.find(groupKey)) continue;
        Node node = *put->node;
        // Beside a node of an unfolded group, it joins that.
        const Slot source = node.inputs.empty() ? noSlot : shown.graph().slotOf(node.inputs[0].node);
        if (!group)
            group = shown.graph().node(source) && shown.isBox(source) ? shown.groupAround(source) : shown.view().group;
        node.extras.set(groupKey, shown.outline()[*group].path);
        put->node = std::make_shared<const Node>(std::move(node));
    }
    return patch;
}

void assignGroups(Outline& outline, const Graph& graph, const std::vector<Slot>& nodes) {
    for (const Slot slot : nodes)
        if (const Node* node = graph.node(slot); node && node->extras[groupKey].isText())
            outline.assign(slot, std::max(outline.find(node->extras[groupKey].text()), wholeGraph));
}

void unfoldGroup(Document& document, GroupId group) {
    const Projection& shown = document.shown();
    const QRectF before = figureOf(shown, shown.slotOf(group)).box();
    Trial opened(shown, group);
    const std::vector<Slot> boxes = boxesWithin(opened.shown, group);
    opened.graph.apply(arrangeBoxes(opened.shown, boxes, {}).patch);
    const QRectF frame = frameOf(opened.shown, group);
    const QPoint shift = (before.topLeft() - frame.topLeft()).toPoint();

    Patch patch = setOpen(shown, group, true);
    patch.append(makeWay(shown, group, before, frame.size()));
    for (const Slot box : boxes) {
        const Position at = *opened.graph.position(box);
        patch.place(opened.graph.idOf(box), Position{at.x + shift.x(), at.y + shift.y()});
    }
    // Its entries and exits, and those of groups within it, find new places when they are next seen.
    const std::string stem = std::string(standInPrefix) + shown.outline()[group].path;
    for (Slot slot = 0; slot < shown.graph().slotCount(); ++slot) {
        const std::string& id = shown.graph().idOf(slot);
        const bool isStub = id.starts_with(stem + " ← ") || id.starts_with(stem + " → ");
        if (isStub && !shown.graph().node(slot) && shown.graph().position(slot)) patch.place(id, std::nullopt);
    }
    document.edit("Unfold", std::move(patch));
}

void foldGroup(Document& document, GroupId group) {
    const Projection& shown = document.shown();
    const QRectF before = frameOf(shown, group);
    const Trial closed(shown, group);
    const Slot box = closed.shown.slotOf(group);
    Patch patch = setOpen(shown, group, false);
    if (closed.shown.isBox(box)) {
        patch.append(makeWay(shown, group, before, figureOf(closed.shown, box).box().size()));
        patch.place(closed.graph.idOf(box), Position{std::round(before.left()), std::round(before.top())});
    }
    document.edit("Fold", std::move(patch));
    if (const Slot folded = document.shown().slotOf(group); document.shown().isBox(folded)) document.select({folded});
}

bool toggleGroups(Document& document) {
    const Graph& graph = document.graph();
    const bool wanted = document.shown().isFlat();
    if (wanted && Outline(graph, document.inference()).size() == 1) return false;
    Patch patch = withoutPositions(graph);
    patch.edits.emplace_back(Patch::SetExtras{withViewState(graph, {{"groups", wanted}, {"open", {}}})});
    document.edit(wanted ? "Show Groups" : "Show Every Node", std::move(patch));
    return true;
}

}  // namespace sw::editor
