#pragma once

#include "core/infer/place.h"

namespace sw {

struct Inlining {
    /// Which `block` nodes give way to what they hold. Others stay, and so do faulty ones.
    std::function<bool(const NodeAt&)> opens = [](const NodeAt&) { return true; };
    /// Whether each of their outputs leaves an `identity` under its name.
    bool keepsOutputs = false;
    /// Whether each layer that owns weights gives way to its wired form. Throws Error where its inputs are not known.
    bool wiresWeights = false;
};

/// The graph with uses of blocks written out, under their paths, and with numbers in place of expressions.
/// It has the same blocks, for the nodes that still use them.
Graph inlineBlocks(const Graph& graph, const Inference& inference, const Inlining& options = {});

}  // namespace sw
