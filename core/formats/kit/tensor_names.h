#pragma once

#include "core/graph/graph.h"

namespace sw {

/// The name of an output's tensor, unless another is remembered.
std::string usualTensorName(const std::string& id, int port);

/// The name that this value's tensor had in the model that it was imported from; else the usual one.
std::string foreignNameOf(const Graph& graph, const Wire& value);

}  // namespace sw
