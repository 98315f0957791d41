#pragma once

#include "core/ops/checked_node.h"

// Follows the values of small tensors, so that shapes computed by the graph itself are known before it runs.
namespace sw {

/// Fills in the results' values where the inputs' tell them, by running the node's own lowering.
void propagateValues(const CheckedNode& node, std::span<const Fact* const> inputs, std::vector<Fact>& results);

/// The elements of an `eltwise` of this mode on integers with names among them, as far as they can be said.
std::optional<Shape> combineElements(std::string_view mode, const Fact& a, const Fact& b, const Fact& result);

}  // namespace sw
