#include "app/editor/viewer/measures.h"

#include <cmath>

#include <QStringList>
#include <algorithm>
#include "compute/session/expected_values.h"
#include "compute/session/placeholders.h"
#include "core/infer/costs.h"
#include "core/infer/use_path.h"
#include "core/io/files.h"

namespace sw::editor {
namespace {

using Amounts = std::map<std::string, double>;

/// A cost is a number only once the inputs have the sizes that previews give them.
Graph withSizesBound(Session& session, Graph graph, Request request, const std::stop_token& stop) {
    const Inference inference(graph);
    for (const Slot slot : graph.nodeSlots())
        if (const Fact* fact = inference.fact({slot, 0});
            fact && inference.checked(slot).is(Role::Input) && !toDims(fact->shape))
            request.observed.push_back({graph.idOf(slot)});
    if (request.observed.empty()) return graph;
    const Results inputs = session.run(graph, request, stop);
    Patch patch;
    for (size_t k = 0; k < inputs.tensors.size(); ++k)
        if (inputs.tensors[k]) patch.put(placeholderFor(request.observed[k].node, *inputs.tensors[k]));
    graph.apply(patch);
    return graph;
}

Amounts costsOfNodes(const Graph& graph, Size Cost::* part) {
    const Inference inference(graph);
    Amounts amounts;
    for (const Slot slot : graph.nodeSlots()) {
        if (inference.outputs(slot).empty()) continue;
        const Size amount = costOf(graph, inference, slot).*part;
        if (amount.isNumber() && amount.number() > 0) amounts[graph.idOf(slot)] = static_cast<double>(amount.number());
    }
    return amounts;
}

Amounts ownErrors(const std::filesystem::path& against, Session& session, const Graph& graph, const Request& request,
                  const std::stop_token& stop) {
    const Compared compared = compareAgainst(session, graph, request, against, stop);
    if (compared.expected.empty() && !against.empty())
        throw fileError(against, "has no tensor with the name of a node");
    Amounts errors;
    for (const ValueError& row : compared.comparison.rows) {
        // A block has the largest error of the nodes in it. Weights count towards the layer that reads them.
        std::string id = row.value.node;
        while (!graph.find(id) && id.find('/') != std::string::npos) id.erase(id.rfind('/'));
        if (!row.isWeight) errors[id] = std::max(errors[id], row.own);
    }
    return errors;
}

QString inUnits(double amount, double step, const QStringList& units) {
    qsizetype unit = 0;
    for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= step;
    return QString::number(amount, amount < 999.5 ? 'g' : 'f', amount < 999.5 ? 3 : 0) + units[unit];
}

}  // namespace

std::vector<Reading> takeReadings(Measure measure, const std::filesystem::path& against, Session& session,
                                  const Graph& graph, const Request& request, const std::stop_token& stop) {
    const Amounts amounts = measure == Measure::Time ? session.timeNodes(graph, request, stop)
                            : measure == Measure::Error
                                ? ownErrors(against, session, graph, request, stop)
                                : costsOfNodes(withSizesBound(session, graph, request, stop),
                                               measure == Measure::Memory ? &Cost::bytes : &Cost::arithmetic);
    std::vector<Reading> readings;
    for (const NodePtr& node : graph.nodes())
        if (const auto found = amounts.find(node->id); found != amounts.end() && !node->id.starts_with(outerPrefix))
            readings.push_back({node->id, found->second});
    std::ranges::stable_sort(readings, std::greater(), &Reading::amount);
    return readings;
}

QString amountText(Measure measure, double amount) {
    if (measure == Measure::Time) return inUnits(amount * 1000, 1000, {" µs", " ms", " s"});
    if (measure == Measure::Memory) return inUnits(amount, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
    if (measure == Measure::Arithmetic) return inUnits(amount, 1000, {" ops", " k ops", " M ops", " G ops", " T ops"});
    return amount == 0 ? "exact" : std::isinf(amount) ? "mismatch" : QString::number(amount, 'e', 1);
}

}  // namespace sw::editor
