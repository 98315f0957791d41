#include "app/pictures/node_figure.h"

#include <algorithm>

#include "app/pictures/qt_text.h"
#include "core/infer/inference.h"

namespace sw {
namespace {

constexpr double bodyMargin = 6;

double portRowCentre(int row) {
    return NodeFigure::headerHeight + 3 + NodeFigure::rowHeight * (row + 0.5);
}

std::vector<NodeFigure::Input> inputFigures(const Node& node, const InputList& list) {
    std::vector<NodeFigure::Input> inputs(std::max(list.ports.size(), node.inputs.size()));
    for (size_t port = 0; port < inputs.size(); ++port) {
        inputs[port].name = port < list.ports.size() ? toQString(list.ports[port].name) : QString::number(port + 1);
        inputs[port].wired = port < node.inputs.size() && node.inputs[port].isWired();
    }
    if (list.open && std::ranges::all_of(inputs, &NodeFigure::Input::wired))
        inputs.push_back({.name = "add input", .spare = true});
    return inputs;
}

QString captionOf(const Node& node, const CheckedNode& checked) {
    const QString op = toQString(checked.op ? checked.op->name : node.op);
    const QString telling = toQString(checked.caption());
    // Room is short, and a node that is named after its operator has said that already.
    return telling.isEmpty() ? op : op == toQString(node.id) ? telling : op + " · " + telling;
}

void markProblems(NodeFigure& figure, const std::vector<Problem>& problems) {
    for (const Problem& problem : problems) {
        for (const int port : problem.ports)
            if (port >= 0 && port < std::ssize(figure.inputs)) figure.inputs[port].faulty = true;
        if (figure.state == NodeFigure::State::Error) continue;
        figure.state = problem.severity == Severity::Error ? NodeFigure::State::Error : NodeFigure::State::Warning;
        figure.complaint = toQString(problem.complaint);
    }
}

}  // namespace

QRectF NodeFigure::body() const {
    const auto rows = static_cast<double>(std::max({inputs.size(), outputs.size(), size_t{1}}));
    return {corner.x() + bodyMargin, corner.y() + headerHeight + rows * rowHeight + bodyMargin, width - 2 * bodyMargin,
            compact ? 22.0 : 92.0};
}

QRectF NodeFigure::box() const {
    return {corner, body().bottomRight() + QPointF(bodyMargin, bodyMargin)};
}

QRectF NodeFigure::bounds() const {
    QRectF all = box().adjusted(-8, -8, 8, 8);
    for (int port = 0; port < std::ssize(outputs); ++port) all.setRight(std::max(all.right(), tagAt(port).right()));
    return all;
}

QPointF NodeFigure::inputAt(int port) const {
    return corner + QPointF(0, portRowCentre(port));
}

QPointF NodeFigure::outputAt(int port) const {
    return corner + QPointF(width, portRowCentre(port));
}

QRectF NodeFigure::tagAt(int port) const {
    const qsizetype length = port < std::ssize(outputs) ? outputs[port].shape.size() : 0;
    const double tagWidth = length == 0 ? 0 : std::min(10 + 6.6 * static_cast<double>(length), 180.0);
    return {outputAt(port) + QPointF(8, -8), QSizeF(tagWidth, 16)};
}

NodeFigure figureOf(const Graph& graph, const Inference& inference, Slot slot) {
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    const std::vector<Fact>& facts = inference.outputs(slot);
    const Position position = graph.position(slot).value_or(Position{});

    NodeFigure figure;
    figure.corner = {position.x, position.y};
    figure.name = toQString(node.id);
    figure.caption = captionOf(node, checked);
    if (checked.op) figure.family = checked.op->family;
    figure.inputs = inputFigures(node, checked.inputs);
    figure.outputs.resize(checked.outputCount);
    for (size_t port = 0; port < std::min(figure.outputs.size(), facts.size()); ++port) {
        const Fact& fact = facts[port];
        figure.outputs[port] = {(fact.quantization ? "q·" : "") + toQString(toString(fact.dtype)),
                                toQString(toString(fact.shape))};
    }
    figure.compact = checked.is("constant") && !facts.empty() && facts[0].rank() < 2;
    markProblems(figure, inference.problems(slot));
    if (facts.empty() && figure.state != NodeFigure::State::Error) figure.state = NodeFigure::State::Blocked;
    return figure;
}

}  // namespace sw
