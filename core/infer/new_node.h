#pragma once

#include "core/infer/inference.h"

namespace sw {

/// The wire's fact or, where a fault hides it, the last one known on the way there. That still tells the layout.
const Fact* nearestFact(const Graph& graph, const Inference& inference, const Wire& wire);

/// A new node with a fresh id, reading `source` if that is wired, with attributes that suit it and the mode, if one is
/// given. After it come the constants that it needs in order to run, already wired to it.
std::vector<Node> newNode(const Graph& graph, const Inference& inference, const Operator& op, const Wire& source = {},
                          std::string_view mode = {});

}  // namespace sw
