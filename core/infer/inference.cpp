#include "core/infer/inference.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include "core/infer/uses.h"

namespace sw {
namespace {

Dependence dependenceOf(const Graph& graph, const std::vector<InferredNode>& nodes, Slot slot, bool onCycle) {
    const CheckedNode& node = nodes[slot].checked;
    if (!node.op || onCycle || node.is(Role::Input) || node.is(Role::Opaque) || usesBlocks(node.op->role))
        return Dependence::Data;
    if (node.is(Role::ShapeOf)) return Dependence::Sizes;
    Dependence most = Dependence::Constants;
    for (const Source& source : graph.sources(slot)) {
        if (source.slot != noSlot) most = std::max(most, nodes[source.slot].dependence);
        if (most == Dependence::Data) break;
    }
    return most;
}

int errorsIn(const InferredNode& node) {
    int errors = 0;
    for (const Problem& problem : node.findings.problems)
        errors += problem.severity == Severity::Error && !problem.isEcho ? 1 : 0;
    for (const Use& use : node.uses) errors += use.isTaken ? use.inference->errorCount() : 0;
    return errors;
}

}  // namespace

Inference::Inference(const Graph& graph, Scope scope)
    : scope_(std::move(scope)), nodes_(graph.slotCount()), queued_(graph.slotCount()), ranking_(graph) {
    for (Slot slot : topology().order) check(graph, slot);
    for (Slot slot : topology().order) infer(graph, slot, topology().onCycle[slot]);
}

std::vector<Slot> Inference::update(const Graph& graph, const Changes& changes) {
    if (changes.reachesAll()) {
        *this = Inference(graph);
        std::vector<Slot> all(graph.slotCount());
        std::iota(all.begin(), all.end(), 0);
        return all;
    }
    nodes_.resize(graph.slotCount());
    queued_.resize(graph.slotCount());
    std::vector<Slot> stale = ranking_.update(graph, changes);
    std::vector<Slot> revisited;
    for (Slot slot : changes.nodes) {
        CheckedNode& checked = nodes_[slot].checked;
        const auto ports = std::pair(checked.op, checked.outputCount);
        check(graph, slot);
        if (graph.node(slot)) {
            stale.push_back(slot);
        } else {
            infer(graph, slot, false);
            revisited.push_back(slot);
        }
        // Readers also care whether the node and its ports exist, which facts do not tell when there are none.
        if (changes.rewired || ports != std::pair(checked.op, checked.outputCount)) {
            stale.insert(stale.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
        }
    }

    std::priority_queue<int, std::vector<int>, std::greater<>> ranks;
    const auto enqueue = [&](Slot slot) {
        if (!queued_[slot]) ranks.push(ranking_.rankOf(slot));
        queued_[slot] = true;
    };
    for (Slot slot : stale) enqueue(slot);
    while (!ranks.empty()) {
        const Slot slot = topology().order[ranks.top()];
        prefetchAfter(graph, ranks.top());
        ranks.pop();
        queued_[slot] = false;
        revisited.push_back(slot);
        if (!infer(graph, slot, topology().onCycle[slot])) continue;
        for (Slot consumer : graph.consumers(slot)) enqueue(consumer);
    }
    return revisited;
}

void Inference::revisit(const Graph& graph, Slot slot) {
    nodes_.resize(graph.slotCount());
    check(graph, slot);
    infer(graph, slot, false);
}

// An edit that reaches far is bound by memory, and what it reaches next is likely what follows in the order.
void Inference::prefetchAfter(const Graph& graph, size_t rank) const {
    const std::vector<Slot>& order = topology().order;
    if (rank + 6 >= order.size() || order[rank + 6] == noSlot || order[rank + 3] == noSlot) return;
    for (size_t at = 0; at < sizeof(InferredNode); at += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(&nodes_[order[rank + 6]]) + at);
    __builtin_prefetch(&graph.sources(order[rank + 6]));
    const Slot near = order[rank + 3];
    __builtin_prefetch(graph.sources(near).data());
    __builtin_prefetch(graph.consumers(near).data());
    for (size_t at = 0; at < sizeof(Fact) && !outputs(near).empty(); at += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(outputs(near).data()) + at);
}

void Inference::check(const Graph& graph, Slot slot) {
    CheckedNode& checked = nodes_[slot].checked;
    expandedCount_ -= checked.expandedCount;
    checked = graph.node(slot) ? CheckedNode(*graph.node(slot), scope_) : CheckedNode();
    admitExpansion(checked, expandedCount_);
}

bool Inference::infer(const Graph& graph, Slot slot, bool onCycle) {
    InferredNode& node = nodes_[slot];
    errorCount_ -= errorsIn(node);
    NodeInputs inputs = graph.node(slot) ? inputsOf(graph, nodes_, slot, onCycle) : NodeInputs();
    const std::vector<Fact> before = std::exchange(node.findings, {}).outputs;
    node.uses.clear();
    if (!graph.node(slot) || hasErrors(inputs.problems)) {
        node.findings.problems = std::move(inputs.problems);
    } else if (usesBlocks(node.checked.op->role)) {
        inferUses(node, graph.idOf(slot), inputs.facts, scope_);
    } else if (node.checked.is(Role::Input) && scope_.block) {
        const auto& argument =
            scope_.arguments[std::ranges::find(scope_.block->inputs, slot) - scope_.block->inputs.begin()];
        if (argument) node.findings.outputs = {*argument};
    } else {
        node.findings = inferNode(node.checked, std::move(inputs));
    }
    nameUnknownSizes(node.findings.outputs, scope_.prefix, graph.idOf(slot));
    if (node.checked.is(Role::Input) && !scope_.sizes.empty() && !node.findings.outputs.empty())
        for (Size& size : node.findings.outputs[0].shape) size = size.substituted(scope_.sizes);
    errorCount_ += errorsIn(node);
    const Dependence dependence = dependenceOf(graph, nodes_, slot, onCycle);
    return std::exchange(node.dependence, dependence) != dependence || node.findings.outputs != before;
}

std::vector<Problem> problemsAfter(Graph& graph, Inference& inference, const Patch& patch, const std::string& id) {
    const Applied applied = graph.apply(patch);
    inference.update(graph, applied.changes);
    std::vector<Problem> problems = inference.problems(graph.slotOf(id));
    inference.update(graph, graph.apply(applied.inverse).changes);
    return problems;
}

}  // namespace sw
