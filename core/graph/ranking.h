#pragma once

#include "core/graph/topology.h"

namespace sw {

/// A graph's topology, mended edit by edit. Only a large patch or a cycle has the whole graph sorted again.
class Ranking {
public:
    Ranking() = default;
    explicit Ranking(const Graph& graph) { sortAll(graph); }

    /// Returns the nodes that joined or left a cycle.
    std::vector<Slot> update(const Graph& graph, const Changes& changes);

    const Topology& topology() const { return topology_; }
    /// A node's place in `Topology::order`.
    int rankOf(Slot slot) const { return ranks_[slot]; }

private:
    static constexpr int absent = -1;

    std::vector<Slot> sortAll(const Graph& graph);
    void admitOrDismiss(const Graph& graph, Slot slot);
    /// These return false on meeting a cycle.
    bool mendWiresOf(const Graph& graph, Slot slot);
    bool mendWire(const Graph& graph, Slot source, Slot reader);
    void renumber(int first, int end);

    Topology topology_;
    /// By slot.
    std::vector<int> ranks_;
    bool hasCycle_ = false;
};

}  // namespace sw
