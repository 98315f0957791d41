#include "app/pictures/node_figure.h"

#include <QStringList>
#include <algorithm>
#include <numeric>

#include "app/pictures/qt_text.h"
#include "core/infer/costs.h"
#include "core/infer/inference.h"
#include "core/infer/use_path.h"
#include "core/outline/projection.h"
#include "core/outline/structure.h"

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

QString captionOf(const Node& node, const CheckedNode& checked, const QString& name) {
    if (checked.is(Role::Block) && node.attrs["name"].isText()) {
        const int copies = useCountOf(checked);
        return "block " + toQString(node.attrs["name"].text()) + (copies > 1 ? QString(" ×%1").arg(copies) : "");
    }
    if (isBypassed(node)) return "bypassed " + toQString(node.extras["bypassed"].fields()["op"].text());
    const QString op = toQString(checked.op ? checked.op->name : node.op);
    const QString telling = toQString(checked.caption());
    // Room is short, and a node that is named after its operator has said that already.
    return telling.isEmpty() ? op : op == name ? telling : op + " · " + telling;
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
    if (const auto sizes = fact.constant || fact.rank() > 1 ? std::nullopt : elementsOf(fact))
        return "= " + toQString(toString(*sizes)).replace("×", ", ");
    if (!fact.constant || fact.rank() > 1 || fact.constant->count() == 0 || fact.constant->count() > mostValues)
        return toQString(toBriefString(fact.shape));
    QStringList values;
    for (int64_t k = 0; k < fact.constant->count(); ++k) {
        const Number value = fact.constant->at(k);
        values << (isFloat(fact.dtype) ? numberText(value.real(), 3) : QString::number(value.integer()));
    }
    const QString text = values.join(", ");
    return text.size() > mostLetters && values.size() > 1 ? toQString(toBriefString(fact.shape)) : "= " + text;
}

/// Of weights that are stored quantized, or of a value that is rounded on its way.
QString quantizedTypeOf(const Projection& shown, Slot slot) {
    if (!shown.isFolded(slot) || !isDequantize(shown.inference().checked(slot)) || shown.graph().sources(slot).empty())
        return {};
    const Fact* stored = shown.inference().fact(shown.graph().sources(slot).front());
    return stored ? toQString(toString(stored->dtype)) : "?";
}

void addFoldedInputs(NodeFigure& figure, const Projection& shown, Slot slot) {
    const std::vector<Source>& sources = shown.graph().sources(slot);
    for (size_t port = 0; port < sources.size(); ++port) {
        figure.inputs[port].quantizedAs = quantizedTypeOf(shown, sources[port].slot);
        if (!shown.isRow(sources[port].slot)) continue;
        const Fact* fact = shown.inference().fact(sources[port]);
        const bool isBlocked = !fact && !hasErrors(shown.inference().problems(sources[port].slot));
        figure.inputs[port].folded = {sources[port].slot,
                                      fact        ? summaryOf(*fact)
                                      : isBlocked ? "not known"
                                                  : "has an error",
                                      !fact && !isBlocked, shown.graph().consumers(sources[port].slot).size() > 1};
    }
}

QPointF cornerOf(const Projection& shown, Slot slot) {
    const bool isFolded = shown.isFolded(slot);
    const Slot box = isFolded ? shown.boxOf(slot) : slot;
    if (box == noSlot) return {};
    const Position position = shown.graph().position(box).value_or(Position{});
    const QPointF corner(position.x, position.y);
    if (!isFolded) return corner;
    const std::vector<Source>& inputs = shown.inputsOf(box);
    const auto port = std::ranges::find(inputs, slot, &Source::slot);
    return NodeFigure{.corner = corner}
        .rowAt(port == inputs.end() ? 0 : static_cast<int>(port - inputs.begin()))
        .topLeft();
}

NodeFigure::Output outputFigure(const Fact* fact) {
    if (!fact) return {};
    return {(fact->quantization ? "q·" : "") + toQString(fact->typeName()), toQString(toBriefString(fact->shape)),
            false, toQString(toString(fact->roles, fact->rank())).replace(u'·', u' ')};
}

void describeWeights(NodeFigure& figure, const NodeAt& at) {
    const Training training = trainingOf(at.inference, at.slot);
    if (training == Training::NoWeights || at.inference.outputs(at.slot).empty()) return;
    figure.amount = toQString(briefCount(parametersOf(at.graph, at.inference, {at.slot})));
    figure.training = training == Training::Seeded    ? "seeded"
                      : training == Training::Trained ? "trained"
                                                      : "partly trained";
}

void describeGroup(NodeFigure& figure, const Projection& shown, Slot slot) {
    const Outline& outline = shown.outline();
    const Group& group = outline[shown.standIn(slot)->group];
    const std::vector<Slot> nodes = shown.nodesOf(slot);
    const Size parameters = parametersOf(shown.graph(), shown.inference(), nodes);
    figure.look = NodeFigure::Look::Group;
    figure.isStack = group.isRun;
    figure.name = toQString(outline.titleOf(shown.standIn(slot)->group));
    figure.caption = toQString(group.kind);
    if (isWorthShowing(parameters)) figure.amount = toQString(briefCount(parameters));
    // Groups of one kind share a colour.
    figure.family = static_cast<Family>(std::accumulate(group.kind.begin(), group.kind.end(), 0U,
                                                        [](unsigned sum, char letter) { return sum * 31 + letter; }) %
                                        10);
    int faulty = 0;
    for (const Slot node : nodes) {
        const bool hadError = figure.state == NodeFigure::State::Error;
        faulty += hasErrors(shown.inference().problems(node)) ? 1 : 0;
        NodeFigure own;
        markProblems(own, shown.inference().problems(node));
        if (hadError || own.state == NodeFigure::State::Sound) continue;
        figure.state = own.state == NodeFigure::State::Error ? own.state : NodeFigure::State::Warning;
        figure.complaint = toQString(outline.nameOf(shown.graph(), node)) + " " + own.complaint;
    }
    if (faulty > 1) figure.complaint.prepend(QString("%1 errors: ").arg(faulty));
}

NodeFigure standInFigure(const Projection& shown, Slot slot, Bodies bodies) {
    const StandIn& box = *shown.standIn(slot);
    NodeFigure figure{.corner = cornerOf(shown, slot)};
    figure.inputs.resize(box.inputs.size(), {.wired = true});
    for (const Source value : box.outputs) figure.outputs.push_back(outputFigure(shown.inference().fact(value)));
    if (box.kind == StandIn::Kind::Group) {
        describeGroup(figure, shown, slot);
    } else {
        const Slot source = shown.valueOf(slot).slot;
        const bool enters = box.kind == StandIn::Kind::Entry;
        figure.look = NodeFigure::Look::Stub;
        figure.name = enters ? "in" : "out";
        // The largest group that lies beside the way to this one says the most.
        GroupId beside = shown.outline().groupOf(source);
        while (beside != wholeGraph && !shown.outline().holds(shown.outline()[beside].parent, shown.view().group))
            beside = shown.outline()[beside].parent;
        const bool isGrouped = !shown.outline().holds(beside, shown.view().group);
        if (enters)
            figure.caption = "from " + toQString(isGrouped ? shown.outline().titleOf(beside)
                                                           : shown.outline().nameOf(shown.graph(), source));
    }
    const bool isFaulty = figure.state == NodeFigure::State::Error;
    if (!isFaulty && !shown.inference().fact(shown.valueOf(slot))) figure.state = NodeFigure::State::Blocked;
    if (figure.look == NodeFigure::Look::Stub || (bodies == Bodies::None && !isFaulty)) figure.bodyHeight = 0;
    return figure;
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
    if (folded || look == Look::Group) return {outputAt(port), QSizeF(0, 0)};
    const qsizetype length = port < std::ssize(outputs) ? outputs[port].shape.size() : 0;
    const double tagWidth = length == 0 ? 0 : std::min(10 + 6.6 * static_cast<double>(length), widestTag);
    return {outputAt(port) + QPointF(8, -8), QSizeF(tagWidth, 16)};
}

bool isBypassed(const Node& node) {
    return node.op == "identity" && node.extras["bypassed"].isFields() &&
           node.extras["bypassed"].fields()["op"].isText();
}

NodeFigure figureOf(const Projection& shown, Slot slot, Bodies bodies) {
    const Graph& graph = shown.graph();
    const Inference& inference = shown.inference();
    if (!graph.node(slot)) return standInFigure(shown, slot, bodies);
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    const std::vector<Fact>& facts = inference.outputs(slot);

    NodeFigure figure;
    figure.corner = cornerOf(shown, slot);
    figure.folded = shown.isFolded(slot);
    figure.isStack = checked.is(Role::Block) && useCountOf(checked) > 1;
    figure.name = toQString(shown.outline().nameOf(graph, slot));
    figure.caption = captionOf(node, checked, figure.name);
    if (checked.op && !isBypassed(node)) figure.family = checked.op->family;
    figure.inputs = inputFigures(node, checked.inputs);
    addFoldedInputs(figure, shown, slot);
    // An `output` is an end. A file may still read from one, and then the wire needs its port.
    figure.outputs.resize(checked.is(Role::Output) && graph.consumers(slot).empty() ? 0 : checked.outputCount);
    for (size_t port = 0; port < std::min(figure.outputs.size(), facts.size()); ++port)
        figure.outputs[port] = outputFigure(&facts[port]);
    markProblems(figure, inference.problems(slot));
    if (checked.ownership) describeWeights(figure, {graph, inference, slot});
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
