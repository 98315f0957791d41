#pragma once

#include "app/pictures/node_figure.h"

namespace sw {

/// Lays out these nodes by the wires among them, with the top left of the whole at `origin`. Folded constants stay
/// as they are.
Patch arrangeNodes(const Graph& graph, const Inference& inference, std::vector<Slot> nodes, Position origin,
                   Bodies bodies = Bodies::Thumbnails);

/// Lays out the nodes that have no position, below those that have one.
Patch arrangeUnplaced(const Graph& graph, const Inference& inference, Bodies bodies = Bodies::Thumbnails);

}  // namespace sw
