#pragma once

#include "compute/plan/request.h"
#include "core/graph/graph.h"

// For running part of a graph on values that are at hand already.
namespace sw {

/// Each output of each node, sources first.
std::vector<Wire> everyValueOf(const Graph& graph);

/// The node's id, with ":port" after it for any output but the first.
std::string nameOf(const Wire& wire);

/// An `input` node of this tensor's type.
Node placeholderFor(std::string id, const Tensor& tensor);

}  // namespace sw
