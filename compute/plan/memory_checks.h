#pragma once

#include "compute/plan/request.h"
#include "core/infer/infer_node.h"
#include "core/tensor/error.h"

// Refusing what will not fit, before any of it is allocated.
namespace sw::plan {

Error notEnoughMemory(double bytes, const std::string& largestNode, double itsBytes, double weightBytes = 0);

/// Fails as a shape rule does.
void requireRoomFor(const Fact& fact);

/// Reading weights and filling tensors wait until it is known that they will fit, with the results. `order` has the
/// nodes that `roots` need, and they have been checked.
void requireRoomForData(const Graph& model, const Request& request, const std::vector<InferredNode>& nodes,
                        const std::vector<Slot>& order, const std::vector<Slot>& roots);

}  // namespace sw::plan
