#include "compute/session/explain.h"

#include <fmt/format.h>

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "compute/plan/lower_graph.h"
#include "compute/plan/planner.h"
#include "compute/session/placeholders.h"
#include "compute/session/split_run.h"
#include "core/graph/topology.h"
#include "core/ops/checked_node.h"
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
    Explainer(const Graph& graph, plan::LoweredGraph lowered, const std::stop_token& stop)
        : graph_(graph),
          lowered_(std::move(lowered)),
          program_(lowered_.program),
          stop_(stop),
          lit_(graph.slotCount()) {}

    Explanation run(Source source, int64_t cell) {
        const ValueId root = lowered_.values[source.slot][source.port];
        computeWhatIsShown(source.slot, root);
        CellSet one(elementCount(program_.values[root].dims));
        one[cell] = true;
        light(source, one);

        Explanation explanation{{}, arithmeticOf(source, cell)};
        const std::vector<Slot> order = topologyOf(graph_, {source.slot}).order;
        for (auto slot = order.rbegin(); slot != order.rend(); ++slot) {
            traceThrough(*slot);
            for (auto& [port, cells] : lit_[*slot]) {
                const int64_t count = std::ranges::count(cells, true);
                const Dims& dims = program_.values[lowered_.values[*slot][port]].dims;
                if (count > 0) explanation.cells.push_back({{graph_.idOf(*slot), port}, dims, std::move(cells), count});
            }
        }
        return explanation;
    }

private:
    /// Every value within the last node, and the indices of all gathers.
    void computeWhatIsShown(Slot slot, ValueId root) {
        prim::Program wanted{program_.values, {root}};
        const std::vector<bool> needed = prim::neededBy(program_, {root});
        for (ValueId id = 0; id <= root; ++id) {
            const prim::Definition& definition = program_.values[id];
            if (!needed[id]) continue;
            if (definition.origin == slot)
                wanted.outputs.insert(wanted.outputs.end(), definition.operands.begin(), definition.operands.end());
            if (std::holds_alternative<prim::Gather>(definition.primitive))
                wanted.outputs.push_back(definition.operands[1]);
        }
        const std::vector<ValueId> ids = wanted.outputs;
        plan::Planned planned = plan::makePlan(std::move(wanted));
        const auto cpu = cpu::makeBackend();
        SplitRun run(std::move(planned.plan), nullptr, *cpu);
        run.setInputs(lowered_.inputs);
        run.run(stop_);
        for (size_t k = 0; const Tensor& flat : run.take(planned.results, stop_)) {
            const ValueId id = ids[k++];
            tensors_[id] = flat.reshaped(program_.values[id].dims);
        }
    }

    std::string arithmeticOf(Source source, int64_t cell) const {
        std::map<ValueId, std::string> inputs;
        for (const Source& input : graph_.sources(source.slot)) {
            if (input.slot != noSlot) inputs.emplace(valueOf(input), nameOf({graph_.idOf(input.slot), input.port}));
        }
        const Tensor& result = tensors_.at(valueOf(source));
        const std::string formula = prim::Formula(program_, tensors_, inputs).of(valueOf(source), cell);
        return fmt::format("{}[{}] = {}{}", nameOf({graph_.idOf(source.slot), source.port}),
                           fmt::join(indexOf(cell, result.dims()), ", "), formula.empty() ? "" : formula + " = ",
                           toString(result.at(cell), result.dtype()));
    }

    ValueId valueOf(Source source) const { return lowered_.values[source.slot][source.port]; }
    void light(Source source, const CellSet& cells) { unite(lit_[source.slot][source.port], cells); }

    /// From the cells lit in a node's results to those in its inputs.
    void traceThrough(Slot slot) {
        std::map<ValueId, CellSet> open;
        for (const auto& [port, cells] : lit_[slot]) {
            if (std::ranges::count(cells, true) > 0) unite(open[valueOf({slot, port})], cells);
        }
        if (open.empty()) return;
        while (!open.empty() && program_.values[open.rbegin()->first].origin == slot) {
            throwIfCancelled(stop_);
            const auto latest = open.extract(open.rbegin()->first);
            const prim::Definition& definition = program_.values[latest.key()];
            const bool gathers = std::holds_alternative<prim::Gather>(definition.primitive);
            const auto read = cellsReadBy(program_, latest.key(), latest.mapped(),
                                          gathers ? &tensors_.at(definition.operands[1]) : nullptr);
            for (size_t k = 0; k < read.size(); ++k) unite(open[definition.operands[k]], read[k]);
        }
        const CheckedNode checked(*graph_.node(slot));
        for (size_t port = 0; port < graph_.sources(slot).size(); ++port) {
            const Source source = graph_.sources(slot)[port];
            if (source.slot == noSlot || checked.is("shape_of")) continue;
            // An input that no primitive reads was read on the host, and all of it counts.
            const auto found = open.find(valueOf(source));
            const bool whole = found == open.end() || checked.inputs.ports[port].wiring == Wiring::DecidesShape;
            light(source, whole ? CellSet(elementCount(program_.values[valueOf(source)].dims), true) : found->second);
        }
    }

    const Graph& graph_;
    const plan::LoweredGraph lowered_;
    const prim::Program& program_;
    const std::stop_token& stop_;
    std::map<ValueId, Tensor> tensors_;
    /// By slot and port.
    std::vector<std::map<int, CellSet>> lit_;
};

}  // namespace

Explanation explainElement(const Graph& graph, Request request, const Wire& value, int64_t cell,
                           const std::stop_token& stop) {
    request.observed = {value};
    plan::LoweredGraph lowered = plan::lowerGraph(graph, request, stop, plan::KnownValues::Compute);
    if (!lowered.failures.empty()) throw Error("{}", lowered.failures[0].reason);
    if (!lowered.types[0] || cell < 0 || cell >= elementCount(lowered.types[0]->shape).number()) {
        throw Error("{} has no element {}", quote(nameOf(value)), cell);
    }
    return Explainer(graph, std::move(lowered), stop).run({graph.slotOf(value.node), value.port}, cell);
}

}  // namespace sw
