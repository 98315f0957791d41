#include "core/infer/inference.h"

#include <algorithm>
#include <queue>

namespace sw {
namespace {

int errorsIn(const Findings& findings) {
    return static_cast<int>(std::ranges::count(findings.problems, Severity::Error, &Problem::severity));
}

}  // namespace

Inference::Inference(const Graph& graph) : nodes_(graph.slotCount()), queued_(graph.slotCount()), ranking_(graph) {
    for (Slot slot : topology().order) nodes_[slot].checked = CheckedNode(*graph.node(slot));
    for (Slot slot : topology().order) record(slot, inferNode(graph, nodes_, slot, topology().onCycle[slot]));
}

std::vector<Slot> Inference::update(const Graph& graph, const Changes& changes) {
    nodes_.resize(graph.slotCount());
    queued_.resize(graph.slotCount());
    std::vector<Slot> stale = ranking_.update(graph, changes);
    std::vector<Slot> revisited;
    for (Slot slot : changes.nodes) {
        CheckedNode& checked = nodes_[slot].checked;
        const auto ports = std::pair(checked.op, checked.outputCount);
        checked = graph.node(slot) ? CheckedNode(*graph.node(slot)) : CheckedNode();
        if (graph.node(slot)) {
            stale.push_back(slot);
        } else {
            record(slot, {});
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
        ranks.pop();
        queued_[slot] = false;
        revisited.push_back(slot);
        if (!record(slot, inferNode(graph, nodes_, slot, topology().onCycle[slot]))) continue;
        for (Slot consumer : graph.consumers(slot)) enqueue(consumer);
    }
    return revisited;
}

bool Inference::record(Slot slot, Findings findings) {
    Findings& held = nodes_[slot].findings;
    const bool changed = held.outputs != findings.outputs;
    errorCount_ += errorsIn(findings) - errorsIn(held);
    held = std::move(findings);
    return changed;
}

std::vector<Problem> problemsAfter(Graph& graph, Inference& inference, const Patch& patch, const std::string& id) {
    const Applied applied = graph.apply(patch);
    inference.update(graph, applied.changes);
    std::vector<Problem> problems = inference.problems(graph.slotOf(id));
    inference.update(graph, graph.apply(applied.inverse).changes);
    return problems;
}

}  // namespace sw
