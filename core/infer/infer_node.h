#pragma once

#include "core/graph/graph.h"
#include "core/ops/checked_node.h"

namespace sw {

class Inference;

/// A block as one node uses it: a copy of a repeated block, a branch, or a loop's body.
struct Use {
    const Graph* graph = nullptr;
    std::shared_ptr<const Inference> inference;
    /// False for a branch that is known not to run. Its faults do not count.
    bool isTaken = true;
};

/// The most that a node's value depends on: constants alone, the sizes of the data too, or its elements.
enum class Dependence : uint8_t { Constants, Sizes, Data };

/// What is known of a graph's nodes so far.
struct InferredNode {
    CheckedNode checked;
    Findings findings;
    std::vector<Use> uses;
    Dependence dependence = Dependence::Data;
};

/// Null if it is not known. `nodes` is by slot.
const Fact* factOf(const std::vector<InferredNode>& nodes, Source source);

struct NodeInputs {
    /// One for each wire; null where it is loose or its value is not known.
    std::vector<const Fact*> facts;
    bool areKnown = true;
    /// Those of the node's schema and of its wires.
    std::vector<Problem> problems;
};

/// For a node that has been checked, as have its sources; they have been inferred too, unless on a cycle.
NodeInputs inputsOf(const Graph& graph, const std::vector<InferredNode>& nodes, Slot slot, bool onCycle);

/// Of a node that uses no block.
Findings inferNode(const CheckedNode& node, NodeInputs inputs);

}  // namespace sw
