#pragma once

#include "core/graph/graph.h"

namespace sw {

class Inference;

/// Lays out these nodes by the wires among them, with the top left of the whole at `origin`.
Patch arrangeNodes(const Graph& graph, const Inference& inference, const std::vector<Slot>& nodes, Position origin);

/// Lays out the nodes that have no position, below those that have one.
Patch arrangeUnplaced(const Graph& graph, const Inference& inference);

}  // namespace sw
