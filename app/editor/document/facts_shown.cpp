#include "app/editor/document/facts_shown.h"

#include <QFileInfo>
#include <QStringList>

#include "app/editor/document/trial_sizes.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/source_model.h"
#include "core/infer/costs.h"
#include "core/ops/layer.h"

namespace sw::editor {
namespace {

constexpr size_t mostFactsListed = 60;

void addSection(FactLines& lines, const QString& heading, FactLines section) {
    if (section.empty()) return;
    if (const size_t count = section.size(); count > mostFactsListed) {
        section.resize(mostFactsListed);
        section.push_back({"…", QString("%1 more").arg(count - mostFactsListed)});
    }
    lines.push_back({heading, {}});
    for (FactLine& line : section) lines.push_back({line.label, line.text.isEmpty() ? "–" : line.text.left(400)});
}

QString typeText(const Fact* fact) {
    if (!fact) return "not known";
    return toQString(toString(*fact)).replace(toQString(toString(fact->shape)), toQString(toBriefString(fact->shape)));
}

FactLines linesOf(const Fields& fields) {
    FactLines lines;
    for (const auto& [name, value] : fields)
        lines.push_back({toQString(name), value.isText() ? valueText(value) : toQString(toBriefJson(value))});
    return lines;
}

/// The most frequent first.
FactLines operatorCounts(const std::map<std::string, int>& counts) {
    std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, int>::second);
    FactLines lines;
    for (const auto& [op, count] : sorted) lines.push_back({toQString(op), QString::number(count)});
    return lines;
}

FactLines weightLinesOf(const NodeAt& at) {
    if (!at.checked().ownsWeights || at.inference.outputs(at.slot).empty()) return {};
    const bool trained = isTrained(at.checked(), at.inference.problems(at.slot));
    FactLines lines{
        {"values", trained ? "trained, from " + QFileInfo(toQString(at.checked().ownership->trained->file)).fileName()
                           : "seeded, not trained"},
        {"known as", toQString(at.checked().ownership->name)}};
    for (const Weight& weight : wiredFormOf(at.checked(), at.inputFacts()).weights)
        lines.push_back({weight.name.empty() ? "shape" : toQString(weight.name), toQString(toString(weight.dims))});
    return lines;
}

std::string operatorNameOf(const Graph& model, const NodeAt& at) {
    const std::string foreign = isImported(model) ? foreignOperatorOf(model, at.graph, at.inference, at.slot) : "";
    return foreign.empty() ? at.node().op : foreign;
}

bool isOperation(const CheckedNode& node) {
    return !node.is(Role::Input) && !node.is(Role::Output) && !node.is(Role::Constant);
}

/// Of the whole model. Some sizes follow from the named ones by no formula, so it is inferred again.
Size arithmeticAtTrialSizes(const Graph& model, const Inference& inference) {
    const TrialSizes trial = chooseTrialSizes(model, inference, chosenTrialSizes(model));
    Scope scope = inference.scope();
    scope.sizes = {trial.begin(), trial.end()};
    return totalCost(model, Inference(model, std::move(scope))).arithmetic;
}

Size atTrialSizes(const Size& count, const Graph& model, const Inference& inference) {
    if (count.isNumber()) return count;
    const TrialSizes trial = chooseTrialSizes(model, inference, chosenTrialSizes(model));
    return count.substituted({trial.begin(), trial.end()});
}

}  // namespace

QString arithmeticText(const Size& operations) {
    if (!operations.isNumber()) return "not known";
    const QString count = toQString(briefCount(operations));
    return count + (count.contains(' ') ? "FLOP" : " FLOP");
}

FactLines factsOfNode(const Document& document, Slot node) {
    const Graph& graph = document.graph();
    const int outputCount = document.inference().checked(node).outputCount;
    const auto numbered = [&](const char* label, int port) {
        return outputCount == 1 ? QString(label) : QString("%1 %2").arg(label).arg(port);
    };
    FactLines outputs;
    for (int port = 0; port < outputCount; ++port)
        outputs.push_back({numbered("type", port), typeText(document.inference().fact({node, port}))});
    if (const Fact* fact = document.inference().fact({node}); fact && !fact->roles.isEmpty()) {
        QStringList axes;
        for (int axis = 0; axis < fact->rank(); ++axis)
            axes << (fact->roles[axis] == AxisRole::Unknown ? "?" : toQString(toString(fact->roles[axis])));
        outputs.push_back({"axes", axes.join(", ")});
    }
    for (const Slot reader : std::set(graph.consumers(node).begin(), graph.consumers(node).end()))
        outputs.push_back({"read by", toQString(graph.idOf(reader))});

    FactLines source;
    if (isImported(document.model())) {
        if (const std::string op = foreignOperatorOf(document.model(), graph, document.inference(), node); !op.empty())
            source.push_back({"operator", toQString(op)});
        QStringList scopes;
        for (const ExporterScope& scope : scopesOf(*graph.node(node))) scopes << toQString(scope.name);
        if (!scopes.empty()) source.push_back({"scope", scopes.join('.')});
        for (const Wire& wire : graph.node(node)->inputs)
            if (graph.find(wire.node)) source.push_back({"reads", toQString(foreignNameOf(graph, wire))});
        for (int port = 0; port < outputCount; ++port)
            source.push_back({numbered("gives", port), toQString(foreignNameOf(graph, {graph.idOf(node), port}))});
    }
    FactLines lines;
    addSection(lines, "Output", std::move(outputs));
    addSection(lines, "Weights", weightLinesOf({graph, document.inference(), node}));
    addSection(lines, "In the source model", std::move(source));
    addSection(lines, "Its attributes there", linesOf(foreignAttributesOf(*graph.node(node))));
    return lines;
}

FactLines factsOfStandIn(const Document& document, Slot box) {
    const StandIn& own = *document.shown().standIn(box);
    const Inference& inference = document.inference();
    const auto typesOf = [&](const std::vector<Source>& values) {
        FactLines lines;
        for (const Source value : values)
            lines.push_back(
                {toQString(document.outline().nameOf(document.graph(), value.slot)), typeText(inference.fact(value))});
        return lines;
    };
    FactLines lines;
    if (own.kind != StandIn::Kind::Group) {
        const bool enters = own.kind == StandIn::Kind::Entry;
        addSection(lines, enters ? "A value from outside this group" : "A value that leaves this group",
                   typesOf(enters ? own.outputs : own.inputs));
        return lines;
    }
    const Group& group = document.outline()[own.group];
    const std::vector<Slot> nodes = document.shown().nodesOf(box);
    const Cost cost = totalCost(document.graph(), inference, nodes);
    FactLines about{{"kind", toQString(group.kind)},
                    {"parameters", toQString(briefCount(cost.parameters))},
                    {"arithmetic",
                     arithmeticText(atTrialSizes(cost.arithmetic, document.model(), document.mainLevel().inference))}};
    if (group.like != noGroup) about.push_back({"same as", toQString(document.outline()[group.like].path)});
    std::map<std::string, int> counts;
    for (const Slot slot : nodes)
        if (isOperation(inference.checked(slot)))
            ++counts[operatorNameOf(document.model(), {document.graph(), inference, slot})];
    addSection(lines, toQString(group.path), std::move(about));
    addSection(lines, "Inputs", typesOf(own.inputs));
    addSection(lines, "Outputs", typesOf(own.outputs));
    addSection(lines, "Operators", operatorCounts(counts));
    return lines;
}

ModelSummary::ModelSummary(const Graph& model) {
    if (model.nodeCount() == 0) return;
    const Inference inference(model);
    const Cost cost = totalCost(model, inference);
    parameters = cost.parameters;
    arithmetic = cost.arithmetic.isNumber() ? cost.arithmetic : arithmeticAtTrialSizes(model, inference);

    FactLines about;
    FactLines metadata;
    for (const auto& [label, text] : describeSource(model)) about.push_back({toQString(label), toQString(text)});
    for (const auto& [key, text] : metadataOf(model)) metadata.push_back({toQString(key), valueText(text)});
    about.push_back({"parameters", toQString(briefCount(parameters))});
    about.push_back({"arithmetic", arithmeticText(arithmetic)});
    if (model.weights()) about.push_back({"weights", valueText(model.extras()[weightsKey])});
    FactLines inputs;
    FactLines outputs;
    std::map<std::string, int> counts;
    forEachNode(model, inference, NodeOrder::File, [&](const Place& place, const NodeAt& at) {
        if (isOperation(at.checked()))
            ++counts[operatorNameOf(model, at)];
        else if (place.entries.empty() && !at.checked().is(Role::Constant))
            (at.checked().is(Role::Input) ? inputs : outputs)
                .push_back({toQString(foreignNameOf(model, {at.node().id})), typeText(inference.fact({at.slot}))});
    });
    addSection(overview, "Model", std::move(about));
    addSection(overview, "Inputs", std::move(inputs));
    addSection(overview, "Outputs", std::move(outputs));

    addSection(overview, "Params", linesOf(model.params()));
    addSection(details, "Operators", operatorCounts(counts));
    addSection(details, "Metadata", std::move(metadata));
}

}  // namespace sw::editor
