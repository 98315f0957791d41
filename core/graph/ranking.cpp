#include "core/graph/ranking.h"

#include <algorithm>

namespace sw {

std::vector<Slot> Ranking::update(const Graph& graph, const Changes& changes) {
    // Each node may shift much of the order, which for this many costs about as much as a sort.
    constexpr size_t mostMended = 32;
    if (!changes.rewired) return {};
    if (hasCycle_ || changes.nodes.size() > mostMended) return sortAll(graph);
    ranks_.resize(graph.slotCount(), absent);
    topology_.onCycle.resize(graph.slotCount());
    for (Slot slot : changes.nodes) admitOrDismiss(graph, slot);
    for (Slot slot : changes.nodes) {
        if (graph.node(slot) && !mendWiresOf(graph, slot)) return sortAll(graph);
    }
    return {};
}

std::vector<Slot> Ranking::sortAll(const Graph& graph) {
    std::vector<bool> wasOnCycle = std::move(topology_.onCycle);
    wasOnCycle.resize(graph.slotCount());
    topology_ = topologyOf(graph);
    ranks_.assign(graph.slotCount(), absent);
    renumber(0, graph.nodeCount());
    hasCycle_ = false;
    std::vector<Slot> changed;
    for (Slot slot : topology_.order) {
        hasCycle_ = hasCycle_ || topology_.onCycle[slot];
        if (wasOnCycle[slot] != topology_.onCycle[slot]) changed.push_back(slot);
    }
    return changed;
}

void Ranking::admitOrDismiss(const Graph& graph, Slot slot) {
    std::vector<Slot>& order = topology_.order;
    int rank = ranks_[slot];
    if ((rank != absent) == (graph.node(slot) != nullptr)) return;
    if (rank == absent) {
        // Just before its first reader, so that nothing that follows has to move.
        rank = static_cast<int>(order.size());
        for (Slot reader : graph.consumers(slot)) {
            if (ranks_[reader] != absent) rank = std::min(rank, ranks_[reader]);
        }
        order.insert(order.begin() + rank, slot);
    } else {
        order.erase(order.begin() + rank);
        ranks_[slot] = absent;
    }
    renumber(rank, static_cast<int>(order.size()));
}

bool Ranking::mendWiresOf(const Graph& graph, Slot slot) {
    for (const Source& source : graph.sources(slot)) {
        if (graph.node(source.slot) && !mendWire(graph, source.slot, slot)) return false;
    }
    return std::ranges::all_of(graph.consumers(slot), [&](Slot reader) { return mendWire(graph, slot, reader); });
}

// Between the two ends of a wire that runs backwards, the reader and whatever depends on it move behind the rest.
// Wires that ran forwards still do.
bool Ranking::mendWire(const Graph& graph, Slot source, Slot reader) {
    const int first = ranks_[reader];
    const int end = ranks_[source] + 1;
    if (first >= end) return true;
    std::vector<bool> follows(end - first);
    for (std::vector<Slot> pending{reader}; !pending.empty();) {
        const Slot slot = pending.back();
        pending.pop_back();
        if (slot == source) return false;
        const int rank = ranks_[slot];
        if (rank < first || rank >= end || follows[rank - first]) continue;
        follows[rank - first] = true;
        pending.insert(pending.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    std::stable_partition(topology_.order.begin() + first, topology_.order.begin() + end,
                          [&](Slot slot) { return !follows[ranks_[slot] - first]; });
    renumber(first, end);
    return true;
}

void Ranking::renumber(int first, int end) {
    for (int rank = first; rank < end; ++rank) ranks_[topology_.order[rank]] = rank;
}

}  // namespace sw
