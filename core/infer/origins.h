#pragma once

#include "core/infer/inference.h"

namespace sw {

/// Where a size was made.
struct Origin {
    Slot slot = noSlot;
    /// Those that decide it. Empty for an input or a constant, and where the operator alone does.
    std::vector<std::string> attributes;
};

/// Follows one axis of a known tensor back through the nodes that only pass its size on.
Origin originOf(const Graph& graph, const Inference& inference, Source source, int axis);

/// The origins of the sizes that a problem is about.
std::vector<Origin> originsOf(const Graph& graph, const Inference& inference, Slot slot, const Problem& problem);

/// `describe`, and a last line that says where those sizes come from.
std::string describeWithOrigins(const Graph& graph, const Inference& inference, Slot slot, const Problem& problem);

}  // namespace sw
