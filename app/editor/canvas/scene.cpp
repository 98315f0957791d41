#include "app/editor/canvas/scene.h"

#include <QLineF>

#include "app/pictures/folding.h"

namespace sw::editor {
namespace {

/// Those among `touched`, or read by them, that are folded now or were when last drawn.
std::set<Slot> foldedConstantsAround(const Graph& graph, const std::vector<NodeFigure>& figures,
                                     const std::vector<Slot>& touched) {
    std::set<Slot> constants;
    for (const Slot slot : touched) {
        if (figures[slot].folded || isFolded(graph, slot)) constants.insert(slot);
        for (const NodeFigure::Input& input : figures[slot].inputs)
            if (input.folded) constants.insert(input.folded->slot);
        for (const Source& source : graph.sources(slot))
            if (isFolded(graph, source.slot)) constants.insert(source.slot);
    }
    return constants;
}

}  // namespace

void Scene::rebuild() {
    figures_.clear();
    nodes_ = {};
    wires_ = {};
    overview_ = {};
    markedSelected_.clear();
    update({.nodes = document_.graph().nodeSlots(), .extras = true}, {});
}

void Scene::update(const Changes& changes, const std::vector<Slot>& affected) {
    const Graph& graph = document_.graph();
    figures_.resize(graph.slotCount());
    stale_.resize(graph.slotCount());
    if (changes.extras) frames_ = framesOf(graph);
    std::vector<Slot> touched = changes.nodes;
    for (const Slot slot : affected) stale_[slot] = true;
    for (const Slot slot : changes.moved) {
        if (figures_[slot].folded != isFolded(graph, slot)) touched.push_back(slot);
        const Position at = graph.position(slot).value_or(Position{});
        figures_[slot].corner = {at.x, at.y};
    }
    // A folded constant is drawn by its readers, and stands where the first of them does.
    for (const Slot slot : foldedConstantsAround(graph, figures_, touched)) {
        touched.push_back(slot);
        touched.insert(touched.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    for (const Slot slot : touched) refigure(slot);
    touched.insert(touched.end(), changes.moved.begin(), changes.moved.end());
    std::vector<Slot> rewired = touched;
    for (const Slot slot : touched) {
        if (figures_[slot].folded) refigure(slot);
        for (const NodeFigure::Input& input : figures_[slot].inputs)
            if (input.folded) refigure(input.folded->slot);
        fileNode(slot);
        rewired.insert(rewired.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    std::ranges::sort(rewired);
    rewired.erase(std::ranges::unique(rewired).begin(), rewired.end());
    for (const Slot slot : rewired) fileWires(slot);
    for (const Slot slot : affected) mark(slot);
}

void Scene::updateSelection() {
    std::vector<Slot> differing;
    std::ranges::set_symmetric_difference(markedSelected_, document_.selection(), std::back_inserter(differing));
    markedSelected_ = document_.selection();
    for (const Slot slot : differing) mark(slot);
}

const NodeFigure& Scene::figure(Slot slot) const {
    if (stale_[slot]) refigure(slot);
    return figures_[slot];
}

std::vector<Slot> Scene::nodesIn(const QRectF& area) const {
    std::vector<Slot> nodes = nodes_.within(area);
    std::erase_if(nodes, [&](Slot slot) { return !figure(slot).bounds().intersects(area); });
    return nodes;
}

const Frame* Scene::frameAt(QPointF point) const {
    const Frame* found = nullptr;
    for (const Frame& frame : frames_)
        if (frame.handle().contains(point) || frame.grip().contains(point)) found = &frame;
    return found;
}

std::optional<WireFigure> Scene::wire(Slot slot, int port) const {
    const Source source = document_.graph().sources(slot)[port];
    if (!document_.graph().node(source.slot) || figures_[source.slot].folded) return {};
    const NodeFigure& from = figure(source.slot);
    const int output = source.port < std::ssize(from.outputs) ? std::max(source.port, 0) : 0;
    return WireFigure::leaving(from, output, figures_[slot].inputAt(port));
}

std::vector<Hit> Scene::wiresIn(const QRectF& area) const {
    std::vector<Hit> crossing;
    for (const Slot slot : wireTargetsIn(area)) {
        for (int port = 0; port < std::ssize(document_.graph().sources(slot)); ++port) {
            const std::optional<WireFigure> incoming = wire(slot, port);
            if (incoming && QPainterPathStroker().createStroke(incoming->path()).intersects(area))
                crossing.push_back({Hit::Part::Input, slot, port});
        }
    }
    if (crossing.empty()) return {};
    const auto sourceOf = [&](Hit input) { return document_.graph().sources(input.slot)[input.port]; };
    const Source nearest = sourceOf(std::ranges::min(crossing, {}, [&](Hit input) {
        return std::abs(wire(input.slot, input.port)->start.y() - area.center().y());
    }));
    std::erase_if(crossing, [&](Hit input) { return sourceOf(input) != nearest; });
    return crossing;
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
        for (int port = 0; port < std::ssize(node.inputs); ++port) {
            // Without reach, the view is too far away to show ports or rows.
            if (reach > 0 && node.inputs[port].folded && node.rowAt(port).contains(point) &&
                hit.part == Hit::Part::Body)
                hit.slot = node.inputs[port].folded->slot;
            consider(Hit::Part::Input, port, node.inputAt(port));
        }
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
    for (const Slot slot : nodes) bounds |= figure(slot).bounds();
    return bounds;
}

void Scene::refigure(Slot slot) const {
    const Graph& graph = document_.graph();
    figures_[slot] = graph.node(slot) ? figureOf(graph, document_.inference(), slot) : NodeFigure();
    stale_[slot] = false;
}

void Scene::mark(Slot slot) {
    if (!document_.graph().node(slot) || figures_[slot].folded) {
        overview_.put(slot, {});
        return;
    }
    overview_.put(slot,
                  Overview::Mark{figures_[slot].corner + QPointF(NodeFigure::width / 2, NodeFigure::tallestBody),
                                 hasErrors(document_.inference().problems(slot)), markedSelected_.contains(slot)});
}

void Scene::fileNode(Slot slot) {
    if (document_.graph().node(slot) && !figures_[slot].folded)
        nodes_.put(slot, roughBox(slot).adjusted(-8, -8, NodeFigure::widestTag + 8, NodeFigure::tallestBody));
    else
        nodes_.remove(slot);
    mark(slot);
}

void Scene::fileWires(Slot slot) {
    QRectF bounds;
    for (int port = 0; port < std::ssize(document_.graph().sources(slot)); ++port)
        if (const auto incoming = wire(slot, port)) bounds |= incoming->bounds();
    if (bounds.isNull())
        wires_.remove(slot);
    else
        wires_.put(slot, bounds.adjusted(0, 0, NodeFigure::widestTag, 0));
}

}  // namespace sw::editor
