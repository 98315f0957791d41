#include "app/pictures/scene.h"

#include "app/pictures/qt_text.h"

#include <QLineF>
#include <algorithm>

namespace sw {

void Scene::rebuild() {
    const Graph& graph = shown_.graph();
    figures_.assign(graph.slotCount(), {});
    stale_.assign(graph.slotCount(), true);
    nodes_ = {};
    wires_ = {};
    overview_ = {};
    selected_.clear();
    routes_.clear();
    for (Slot slot = 0; slot < graph.slotCount(); ++slot) figures_[slot].folded = shown_.isFolded(slot);
    const std::vector<Slot> boxes = shown_.boxes();
    for (const Slot box : boxes) {
        refigure(box);
        fileNode(box);
    }
    for (const Slot box : boxes) fileWires(box);
    readFrames();
    outlineOpenGroups();
}

void Scene::update(const Changes& changes, const std::vector<Slot>& affected) {
    if (!shown_.outlasts(changes)) {
        rebuild();
        return;
    }
    const Graph& graph = shown_.graph();
    figures_.resize(graph.slotCount());
    stale_.resize(graph.slotCount(), true);
    routes_.clear();
    if (changes.extras) readFrames();
    std::vector<Slot> touched = changes.nodes;
    for (const Slot slot : affected) stale_[slot] = true;
    for (const std::vector<Slot>* listed : {&affected, &changes.moved})
        for (const Slot slot : *listed)
            if (figures_[slot].folded != shown_.isFolded(slot)) touched.push_back(slot);
    for (const Slot slot : changes.moved) {
        const Position at = graph.position(slot).value_or(Position{});
        figures_[slot].corner = {at.x, at.y};
    }
    // A folded node is drawn by its readers. Unless it is a constant, its folding has effects that reach further.
    for (const Slot slot : foldedAround(touched)) {
        if (!graph.sources(slot).empty()) {
            rebuild();
            return;
        }
        touched.push_back(slot);
        touched.insert(touched.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    for (const Slot slot : touched) refigure(slot);
    touched.insert(touched.end(), changes.moved.begin(), changes.moved.end());
    refile(std::move(touched));
    for (const Slot slot : affected) mark(slot);
    outlineOpenGroups();
}

/// Those among `touched`, or read by them, that are folded now or were when last drawn.
std::set<Slot> Scene::foldedAround(const std::vector<Slot>& touched) const {
    std::set<Slot> folded;
    for (const Slot slot : touched) {
        if (figures_[slot].folded || shown_.isFolded(slot)) folded.insert(slot);
        for (const NodeFigure::Input& input : figures_[slot].inputs)
            if (input.folded) folded.insert(input.folded->slot);
        for (const Source& source : shown_.graph().sources(slot))
            if (shown_.isFolded(source.slot)) folded.insert(source.slot);
    }
    return folded;
}

void Scene::refile(std::vector<Slot> touched) {
    for (const Slot slot : std::vector(touched)) {
        // A row stands where its reader does.
        if (figures_[slot].folded) stale_[slot] = true;
        for (const NodeFigure::Input& input : figures_[slot].inputs)
            if (input.folded) stale_[input.folded->slot] = true;
        fileNode(slot);
        std::ranges::copy(shown_.readersOf(slot), std::back_inserter(touched));
    }
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());
    for (const Slot slot : touched) fileWires(slot);
}

void Scene::readFrames() {
    frames_ = framesOf(shown_.graph());
    std::erase_if(frames_,
                  [&](const Frame& frame) { return shown_.outline().find(frame.group) != shown_.view().group; });
}

void Scene::outlineOpenGroups() {
    openGroups_.clear();
    if (shown_.view().open.empty()) return;
    std::map<GroupId, QRectF, std::greater<>> contents;
    for (const Slot box : shown_.boxes())
        if (const GroupId group = shown_.groupAround(box); group != noGroup) contents[group] |= figure(box).bounds();
    // A group comes after the one around it.
    for (const auto& [group, area] : contents) {
        if (!shown_.isUnfolded(group)) continue;
        const Frame frame{toQString(shown_.outline().titleOf(group)), frameAround(area)};
        openGroups_.insert(openGroups_.begin(), {group, frame});
        contents[shown_.outline()[group].parent] |= frame.box;
    }
}

void Scene::select(const std::set<Slot>& selection) {
    std::set<Slot> boxes = selection;
    for (const Slot slot : shown_.isFlat() ? std::set<Slot>() : selection)
        if (const Slot box = shown_.boxOf(slot); shown_.standIn(box)) boxes.insert(box);
    std::vector<Slot> differing;
    std::ranges::set_symmetric_difference(selected_, boxes, std::back_inserter(differing));
    selected_ = std::move(boxes);
    for (const Slot slot : differing) mark(slot);
}

void Scene::lift(Slot box) {
    if (std::exchange(lifted_, box) != box) routes_.clear();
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
    for (const Slot slot : nodes)
        if (const Slot box = shown_.isFlat() ? slot : shown_.boxOf(slot); box != noSlot) bounds |= figure(box).bounds();
    return bounds;
}

QPointF Scene::freeCorner(QRectF wanted) const {
    for (int tries = 0; tries < 100; ++tries) {
        const QRectF blockers = boundsOf(nodesIn(wanted));
        if (blockers.isNull()) break;
        wanted.moveTop(blockers.bottom() + 20);
    }
    return wanted.topLeft();
}

void Scene::refigure(Slot slot) const {
    figures_[slot] = shown_.graph().node(slot) || shown_.standIn(slot) ? figureOf(shown_, slot, bodies_) : NodeFigure();
    stale_[slot] = false;
}

void Scene::mark(Slot slot) {
    if (!shown_.isBox(slot)) {
        overview_.put(slot, {});
        return;
    }
    const bool isFaulty = shown_.graph().node(slot) ? hasErrors(shown_.inference().problems(slot))
                                                    : figures_[slot].state == NodeFigure::State::Error;
    overview_.put(slot, Overview::Mark{figures_[slot].corner + QPointF(NodeFigure::width / 2, NodeFigure::tallestBody),
                                       isFaulty, selected_.contains(slot)});
}

void Scene::fileNode(Slot slot) {
    if (shown_.isBox(slot))
        nodes_.put(slot, roughBox(slot).adjusted(-8, -8, NodeFigure::widestTag + 8, NodeFigure::tallestBody));
    else
        nodes_.remove(slot);
    mark(slot);
}

void Scene::fileWires(Slot slot) {
    QRectF bounds;
    for (int port = 0; shown_.isBox(slot) && port < std::ssize(shown_.inputsOf(slot)); ++port)
        if (const auto incoming = directWire(slot, port)) bounds |= incoming->bounds();
    if (bounds.isNull())
        wires_.remove(slot);
    else
        wires_.put(slot, bounds.adjusted(0, 0, NodeFigure::widestTag, 0));
}

}  // namespace sw
