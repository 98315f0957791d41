#pragma once

#include "core/graph/graph.h"

namespace sw {

/// For Graphviz: a box for each node, and each wire with its type and shape. A graph with errors is drawn too.
std::string formatDot(const Graph& graph);

}  // namespace sw
