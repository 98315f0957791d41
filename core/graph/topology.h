#pragma once

#include "core/graph/graph.h"

namespace sw {

struct Topology {
    /// Every node after its sources, except among the nodes of one cycle.
    std::vector<Slot> order;
    /// By slot.
    std::vector<bool> onCycle;
};

Topology topologyOf(const Graph& graph);
/// Of `roots` and what they depend on.
Topology topologyOf(const Graph& graph, const std::vector<Slot>& roots);

/// By slot: whether it is `root` or reads from it, however indirectly.
std::vector<bool> downstreamOf(const Graph& graph, Slot root);

/// Whether `node` is `ancestor` or reads from it, however indirectly.
bool dependsOn(const Graph& graph, Slot node, Slot ancestor);

}  // namespace sw
