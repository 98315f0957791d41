#pragma once

#include "core/infer/inference.h"

namespace sw {

/// A new node with a fresh id, reading `source` if that is wired, with attributes that suit it and the mode, if one is
/// given. After it come the constants that it needs in order to run, already wired to it.
std::vector<Node> newNode(const Graph& graph, const Inference& inference, const Operator& op, const Wire& source = {},
                          std::string_view mode = {});

}  // namespace sw
