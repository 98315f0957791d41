#pragma once

#include "core/graph/graph.h"
#include "core/ops/checked_node.h"

namespace sw {

/// What is known of a graph's nodes so far.
struct Judged {
    CheckedNode checked;
    Verdict verdict;
};

/// Null if it is not known. `nodes` is by slot.
const Fact* factOf(const std::vector<Judged>& nodes, Source source);

/// The verdict on a node that has been checked, as have its sources; they have been judged too, unless on a cycle.
Verdict judge(const Graph& graph, const std::vector<Judged>& nodes, Slot slot, bool onCycle);

}  // namespace sw
