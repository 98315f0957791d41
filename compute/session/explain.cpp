#include "compute/session/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compute/plan/lower_graph.h"
#include "compute/session/placeholders.h"
#include "compute/session/staged_run.h"
#include "core/primitives/cells.h"
#include "core/primitives/evaluate.h"
#include "core/primitives/formula.h"

namespace sw {
namespace {

using prim::CellSet;
using prim::ValueId;

void unite(CellSet& cells, const CellSet& more) {
    if (cells.empty()) {
        cells = more;
        return;
    }
    for (size_t cell = 0; cell < more.size(); ++cell) {
        if (more[cell]) cells[cell] = true;
    }
}

class Explainer {
public:
    Explainer(Session& session, const StagedRun& run, const std::stop_token& stop)
        : session_(session),
          lowered_(run.lowered()),
          nodes_(*lowered_.nodes),
          program_(lowered_.program),
          held_(run.held()),
          stop_(stop),
          lit_(nodes_.size()) {}

    Explanation run(plan::Port shown, int64_t cell) {
        computeWhatIsShown(shown);
        CellSet one(elementCount(program_.values[valueOf(shown)].dims));
        one[cell] = true;
        light(shown, one);
        Explanation explanation{{}, arithmeticOf(shown, cell)};
        for (prim::Origin origin = shown.node; origin >= 0; --origin) {
            traceThrough(origin);
            for (auto& [port, cells] : lit_[origin]) {
                const int64_t count = std::ranges::count(cells, true);
                const Dims& dims = program_.values[valueOf({origin, port})].dims;
                if (count > 0)
                    explanation.cells.push_back({{nodes_[origin].path, port}, dims, std::move(cells), count});
            }
        }
        return explanation;
    }

private:
    /// Every value within the last node, and the indices of all gathers and scatters.
    void computeWhatIsShown(plan::Port shown) {
        const ValueId root = valueOf(shown);
        std::vector<ValueId> wanted{root};
        const std::vector<bool> needed = prim::neededBy(program_, {root});
        for (ValueId id = 0; id <= root; ++id) {
            const prim::Definition& definition = program_.values[id];
            if (!needed[id]) continue;
            if (definition.origin == shown.node)
                wanted.insert(wanted.end(), definition.operands.begin(), definition.operands.end());
            if (prim::isIndexed(definition.primitive)) wanted.push_back(definition.operands[1]);
        }
        PlannedStage(session_, lowered_.stageFor(wanted), lowered_.nodes, plan::Runs::Once, false, stop_)
            .runOn(held_, stop_);
        for (const ValueId id : wanted) tensors_[id] = held_.at(id).reshaped(program_.values[id].dims);
    }

    std::string nameOf(plan::Port port) const { return sw::nameOf({nodes_[port.node].path, port.index}); }

    std::string arithmeticOf(plan::Port shown, int64_t cell) const {
        std::map<ValueId, std::string> inputs;
        for (const auto& input : nodes_[shown.node].inputs) inputs.emplace(valueOf(input.source), nameOf(input.source));
        const Tensor& result = tensors_.at(valueOf(shown));
        const std::string formula = prim::Formula(program_, tensors_, inputs).of(valueOf(shown), cell);
        return fmt::format("{}[{}] = {}{}", nameOf(shown), fmt::join(indexOf(cell, result.dims()), ", "),
                           formula.empty() ? "" : formula + " = ", toString(result.at(cell), result.dtype()));
    }

    ValueId valueOf(plan::Port port) const { return nodes_[port.node].values[port.index]; }

    void light(plan::Port port, const CellSet& cells) { unite(lit_[port.node][port.index], cells); }

    /// From the cells lit in a node's results to those in its inputs.
    void traceThrough(prim::Origin origin) {
        std::map<ValueId, CellSet> open;
        for (const auto& [port, cells] : lit_[origin]) {
            if (std::ranges::count(cells, true) > 0) unite(open[valueOf({origin, port})], cells);
        }
        if (open.empty()) return;

        while (!open.empty() && program_.values[open.rbegin()->first].origin == origin) {
            throwIfCancelled(stop_);
            const auto latest = open.extract(open.rbegin()->first);
            const prim::Definition& definition = program_.values[latest.key()];
            const Tensor* indices =
                prim::isIndexed(definition.primitive) ? &tensors_.at(definition.operands[1]) : nullptr;
            const auto read = cellsReadBy(program_, latest.key(), latest.mapped(), indices);
            for (size_t k = 0; k < read.size(); ++k) unite(open[definition.operands[k]], read[k]);
        }
        using Input = plan::LoweredNode::Input;
        for (const auto [source, reading] : nodes_[origin].inputs) {
            const auto found = open.find(valueOf(source));
            if (reading == Input::Nothing || (reading == Input::Result && found == open.end())) continue;
            // An input that no primitive reads was read on the host, and all of it counts.
            const bool whole = found == open.end() || reading == Input::Whole;
            light(source, whole ? CellSet(elementCount(program_.values[valueOf(source)].dims), true) : found->second);
        }
    }

    Session& session_;
    const plan::LoweredGraph& lowered_;
    const plan::LoweredNodes& nodes_;
    const prim::Program& program_;
    HeldValues held_;
    const std::stop_token& stop_;
    std::map<ValueId, Tensor> tensors_;
    /// By origin and port.
    std::vector<std::map<int, CellSet>> lit_;
};

}  // namespace

Explanation explainElement(const Graph& graph, Request request, const Wire& value, int64_t cell,
                           const std::stop_token& stop) {
    request.observed = {value};
    Session session(BackendKind::Cpu);
    const auto lower = [&](plan::StageRunner& runner, const std::stop_token& token) {
        return plan::lowerGraph(graph, request, runner, {true, token});
    };
    const StagedRun run(session, lower, plan::Runs::Once, stop);
    const plan::LoweredGraph& lowered = run.lowered();
    if (!lowered.failures.empty()) throw Error("{}", lowered.failures[0].note.reason);
    if (!lowered.observed[0] || cell < 0 || cell >= elementCount(lowered.observed[0]->type.shape).number()) {
        throw Error("{} has no element {}", quote(nameOf(value)), cell);
    }
    return Explainer(session, run, stop).run(lowered.observed[0]->port, cell);
}

}  // namespace sw
