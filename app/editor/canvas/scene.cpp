#include "app/editor/canvas/scene.h"

#include <QLineF>

namespace sw::editor {

void Scene::rebuild() {
    figures_.clear();
    nodes_ = {};
    wires_ = {};
    update({}, document_.graph().nodeSlots());
}

void Scene::update(const Changes& changes, const std::vector<Slot>& affected) {
    const Graph& graph = document_.graph();
    figures_.resize(graph.slotCount());
    for (const Slot slot : affected)
        figures_[slot] = graph.node(slot) ? figureOf(graph, document_.inference(), slot) : NodeFigure();
    for (const Slot slot : changes.moved) {
        const Position at = graph.position(slot).value_or(Position{});
        figures_[slot].corner = {at.x, at.y};
    }
    std::vector<Slot> rewired;
    for (const std::vector<Slot>* touched : {&affected, &changes.moved}) {
        for (const Slot slot : *touched) {
            fileNode(slot);
            rewired.push_back(slot);
            rewired.insert(rewired.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
        }
    }
    std::ranges::sort(rewired);
    rewired.erase(std::ranges::unique(rewired).begin(), rewired.end());
    for (const Slot slot : rewired) fileWires(slot);
}

std::optional<WireFigure> Scene::wire(Slot slot, int port) const {
    const Source source = document_.graph().sources(slot)[port];
    if (!document_.graph().node(source.slot)) return {};
    const NodeFigure& from = figures_[source.slot];
    const int output = source.port < std::ssize(from.outputs) ? std::max(source.port, 0) : 0;
    return WireFigure::leaving(from, output, figures_[slot].inputAt(port));
}

Hit Scene::hitAt(QPointF point, double reach) const {
    Hit hit;
    double nearest = reach;
    for (const Slot slot : nodesIn({point - QPointF(reach + 1, reach + 1), point + QPointF(reach + 1, reach + 1)})) {
        const NodeFigure& node = figures_[slot];
        if (node.box().contains(point)) {
            hit = {Hit::Part::Body, slot};
            nearest = reach;
        }
        const auto consider = [&](Hit::Part part, int port, QPointF at) {
            const double distance = QLineF(point, at).length();
            if (distance >= nearest) return;
            nearest = distance;
            hit = {part, slot, port};
        };
        for (int port = 0; port < std::ssize(node.inputs); ++port) consider(Hit::Part::Input, port, node.inputAt(port));
        for (int port = 0; port < std::ssize(node.outputs); ++port) {
            consider(Hit::Part::Output, port, node.outputAt(port));
            if (reach > 0 && hit.part == Hit::Part::Nothing && node.tagAt(port).contains(point))
                hit = {Hit::Part::Output, slot, port};
        }
    }
    return hit;
}

QRectF Scene::boundsOf(const std::vector<Slot>& nodes) const {
    QRectF bounds;
    for (const Slot slot : nodes) bounds |= figures_[slot].bounds();
    return bounds;
}

void Scene::fileNode(Slot slot) {
    if (document_.graph().node(slot))
        nodes_.put(slot, figures_[slot].bounds());
    else
        nodes_.remove(slot);
}

void Scene::fileWires(Slot slot) {
    QRectF bounds;
    for (int port = 0; port < std::ssize(document_.graph().sources(slot)); ++port)
        if (const auto incoming = wire(slot, port)) bounds |= incoming->bounds();
    if (bounds.isNull())
        wires_.remove(slot);
    else
        wires_.put(slot, bounds);
}

}  // namespace sw::editor
