#include "app/pictures/node_figure.h"

#include <QStringList>
#include <algorithm>

#include "app/pictures/folding.h"
#include "app/pictures/qt_text.h"
#include "core/infer/inference.h"

namespace sw {
namespace {

constexpr double bodyMargin = 6;
constexpr QSizeF foldedSize(NodeFigure::width - 2 * bodyMargin, NodeFigure::rowHeight - 2);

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
    if (isBypassed(node)) return "bypassed " + toQString(node.extras["bypassed"].fields()["op"].text());
    const QString op = toQString(checked.op ? checked.op->name : node.op);
    const QString telling = toQString(checked.caption());
    // Room is short, and a node that is named after its operator has said that already.
    return telling.isEmpty() ? op : op == toQString(node.id) ? telling : op + " · " + telling;
}

void markProblems(NodeFigure& figure, const std::vector<Problem>& problems) {
    for (const Problem& problem : problems) {
        const bool isError = problem.severity == Severity::Error;
        for (const int port : problem.ports)
            if (isError && port >= 0 && port < std::ssize(figure.inputs)) figure.inputs[port].faulty = true;
        if (figure.state == NodeFigure::State::Error) continue;
        figure.state = isError                        ? NodeFigure::State::Error
                       : problem.code == Code::Opaque ? NodeFigure::State::Opaque
                                                      : NodeFigure::State::Warning;
        figure.complaint = toQString(problem.complaint);
    }
}

QString summaryOf(const Fact& fact) {
    constexpr int64_t mostValues = maxRank;
    constexpr qsizetype mostLetters = 18;
    if (!fact.constant || fact.rank() > 1 || fact.constant->count() == 0 || fact.constant->count() > mostValues)
        return toQString(toString(fact.shape));
    QStringList values;
    for (int64_t k = 0; k < fact.constant->count(); ++k) {
        const Number value = fact.constant->at(k);
        values << (isFloat(fact.dtype) ? QString::number(value.real(), 'g', 3) : QString::number(value.integer()));
    }
    const QString text = values.join(", ");
    return text.size() > mostLetters && values.size() > 1 ? toQString(toString(fact.shape)) : "= " + text;
}

void addFoldedRows(NodeFigure& figure, const Graph& graph, const Inference& inference, Slot slot) {
    const std::vector<Source>& sources = graph.sources(slot);
    for (size_t port = 0; port < sources.size(); ++port) {
        if (!isFolded(graph, sources[port].slot)) continue;
        const Fact* fact = inference.fact(sources[port]);
        figure.inputs[port].folded = {sources[port].slot, fact ? summaryOf(*fact) : "has an error", !fact,
                                      graph.consumers(sources[port].slot).size() > 1};
    }
}

QPointF cornerOf(const Graph& graph, Slot slot) {
    if (!isFolded(graph, slot)) {
        const Position position = graph.position(slot).value_or(Position{});
        return {position.x, position.y};
    }
    const Slot reader = graph.consumers(slot).front();
    const auto port = std::ranges::find(graph.sources(reader), slot, &Source::slot) - graph.sources(reader).begin();
    return NodeFigure{.corner = cornerOf(graph, reader)}.rowAt(static_cast<int>(port)).topLeft();
}

}  // namespace

QRectF NodeFigure::body() const {
    if (folded) return box();
    const auto rows = static_cast<double>(std::max({inputs.size(), outputs.size(), size_t{1}}));
    return {corner.x() + bodyMargin, corner.y() + headerHeight + rows * rowHeight + bodyMargin, width - 2 * bodyMargin,
            bodyHeight};
}

QRectF NodeFigure::box() const {
    if (folded) return {corner, foldedSize};
    return {corner, body().bottomRight() + QPointF(bodyMargin, bodyHeight > 0 ? bodyMargin : 0)};
}

QRectF NodeFigure::bounds() const {
    QRectF all = box().adjusted(-8, -8, 8, 8);
    for (int port = 0; port < std::ssize(outputs); ++port) all.setRight(std::max(all.right(), tagAt(port).right()));
    return all;
}

QPointF NodeFigure::inputAt(int port) const {
    return corner + QPointF(0, portRowCentre(port));
}

QRectF NodeFigure::rowAt(int port) const {
    return {inputAt(port) + QPointF(bodyMargin, -foldedSize.height() / 2), foldedSize};
}

QPointF NodeFigure::outputAt(int port) const {
    if (folded) return corner + QPointF(-bodyMargin, foldedSize.height() / 2);
    return corner + QPointF(width, portRowCentre(port));
}

QRectF NodeFigure::tagAt(int port) const {
    if (folded) return {outputAt(port), QSizeF(0, 0)};
    const qsizetype length = port < std::ssize(outputs) ? outputs[port].shape.size() : 0;
    const double tagWidth = length == 0 ? 0 : std::min(10 + 6.6 * static_cast<double>(length), widestTag);
    return {outputAt(port) + QPointF(8, -8), QSizeF(tagWidth, 16)};
}

bool isBypassed(const Node& node) {
    return node.op == "identity" && node.extras["bypassed"].isFields() &&
           node.extras["bypassed"].fields()["op"].isText();
}

NodeFigure figureOf(const Graph& graph, const Inference& inference, Slot slot, Bodies bodies) {
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    const std::vector<Fact>& facts = inference.outputs(slot);

    NodeFigure figure;
    figure.corner = cornerOf(graph, slot);
    figure.folded = isFolded(graph, slot);
    figure.name = toQString(node.id);
    figure.caption = captionOf(node, checked);
    if (checked.op && !isBypassed(node)) figure.family = checked.op->family;
    figure.inputs = inputFigures(node, checked.inputs);
    addFoldedRows(figure, graph, inference, slot);
    // An `output` is an end. A file may still read from one, and then the wire needs its port.
    figure.outputs.resize(checked.is(Role::Output) && graph.consumers(slot).empty() ? 0 : checked.outputCount);
    for (size_t port = 0; port < std::min(figure.outputs.size(), facts.size()); ++port) {
        const Fact& fact = facts[port];
        figure.outputs[port] = {(fact.quantization ? "q·" : "") + toQString(fact.typeName()),
                                toQString(toString(fact.shape))};
    }
    markProblems(figure, inference.problems(slot));
    const bool explainsItself = figure.state == NodeFigure::State::Error || figure.state == NodeFigure::State::Opaque;
    if (facts.empty() && !explainsItself) figure.state = NodeFigure::State::Blocked;
    if (bodies == Bodies::None && !explainsItself)
        figure.bodyHeight = 0;
    else if (figure.state == NodeFigure::State::Opaque)
        figure.bodyHeight = 48;
    else if (checked.is(Role::Constant) && !facts.empty() && facts[0].rank() < 2)
        figure.bodyHeight = 22;
    return figure;
}

}  // namespace sw
