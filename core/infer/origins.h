#pragma once

#include "core/infer/place.h"

namespace sw {

/// Where a size was made.
struct Origin {
    Place place;
    /// Those that decide it. Empty for an input or a constant, and where the operator alone does.
    std::vector<std::string> attributes;
};

/// Follows one axis of a known tensor back through the nodes that only pass its size on, into and out of blocks.
Origin originOf(const Graph& model, const Inference& inference, Place place, int port, int axis);

/// The origins of the sizes that a problem is about.
std::vector<Origin> originsOf(const Graph& model, const Inference& inference, const Place& place,
                              const Problem& problem);

/// `describe`, and a last line that says where those sizes come from.
std::string describeWithOrigins(const Graph& model, const Inference& inference, const Place& place,
                                const Problem& problem);

}  // namespace sw
