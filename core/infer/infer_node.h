#pragma once

#include "core/graph/graph.h"
#include "core/ops/checked_node.h"

namespace sw {

/// What is known of a graph's nodes so far.
struct InferredNode {
    CheckedNode checked;
    Findings findings;
};

/// Null if it is not known. `nodes` is by slot.
const Fact* factOf(const std::vector<InferredNode>& nodes, Source source);

/// What is found of a node that has been checked, as have its sources; they have been inferred too, unless on a cycle.
Findings inferNode(const Graph& graph, const std::vector<InferredNode>& nodes, Slot slot, bool onCycle);

}  // namespace sw
