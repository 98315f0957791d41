#include "app/editor/canvas/splice.h"

#include "app/editor/document/editing.h"

namespace sw::editor {
namespace {

/// A node that was added with nothing to read had to guess such things as its layout.
void suitUntouchedNode(Node& node, const Fact* input) {
    const Operator* op = findOperator(node.op);
    if (!op || !op->start) return;
    Starter guessed = op->start(nullptr);
    Starter suited = op->start(input);
    for (auto [starter, fact] : {std::pair<Starter*, const Fact*>{&guessed, nullptr}, {&suited, input}}) {
        if (!node.attrs["mode"].isText()) break;
        starter->attrs.set("mode", node.attrs["mode"]);
        if (op->startMode) op->startMode(*starter, fact);
    }
    if (node.attrs == guessed.attrs && guessed.constants.empty()) node.attrs = std::move(suited.attrs);
}

}  // namespace

bool isLoose(const Canvas& canvas, Slot slot) {
    const NodeFigure& figure = canvas.scene().figure(slot);
    return !figure.inputs.empty() && !figure.inputs.front().wired && !figure.outputs.empty() &&
           canvas.document().graph().consumers(slot).empty() &&
           !canvas.document().inference().checked(slot).is(Role::Output);
}

Patch splicePatch(const Canvas& canvas, Node node, const std::vector<Hit>& wires, double x) {
    const Graph& graph = canvas.document().graph();
    const Scene& scene = canvas.scene();
    const Projection& shown = scene.shown();
    const Source source = shown.inputsOf(wires.front().slot)[wires.front().port];
    const Source origin = shown.originOf(source);
    const std::string id = node.id;
    if (graph.find(id)) suitUntouchedNode(node, canvas.document().inference().fact(source));
    const Wire wire{graph.idOf(source.slot), source.port};
    if (node.inputs.empty()) node.inputs.emplace_back();
    if (std::ranges::count(node.inputs, wire) == 0) node.inputs.front() = wire;
    Patch patch;
    patch.put(std::move(node));

    std::vector<InputPort> readers;
    double nearestReader = std::numeric_limits<double>::infinity();
    for (const Hit end : wires) {
        std::ranges::copy(portsBehind(shown, end.slot, end.port), std::back_inserter(readers));
        nearestReader = std::min(nearestReader, scene.figure(end.slot).corner.x());
    }
    patch.append(plugPatch(graph, {id, 0}, readers));

    const NodeFigure& from = scene.figure(origin.slot);
    const double first = from.bounds().right() + wireBendWidth;
    const double column = newNodeRoom.width() + wireBendWidth;
    QPointF corner(std::max(x, first), from.outputAt(origin.port).y() - NodeFigure().inputAt(0).y());
    std::vector<Slot> blockers = scene.nodesIn({corner, newNodeRoom});
    std::erase(blockers, graph.slotOf(id));
    if (!blockers.empty() || corner.x() + column > nearestReader) {
        corner.setX(first);
        for (const Slot slot : shown.boxes())
            if (const auto& at = graph.position(slot); at && at->x > from.box().right())
                patch.place(graph.idOf(slot), Position{at->x + column, at->y});
    }
    return std::move(patch.place(id, Position{std::round(corner.x()), std::round(corner.y())}));
}

}  // namespace sw::editor
