#pragma once

#include "core/ops/checked_node.h"

namespace sw {

/// Ideas for a problem, the likeliest first: the operator's own, and then those that suit any operator.
/// `inputs` has null for each that is not known.
std::vector<Remedy> remediesFor(const Node& node, const CheckedNode& checked, std::span<const Fact* const> inputs,
                                const Problem& problem);

}  // namespace sw
