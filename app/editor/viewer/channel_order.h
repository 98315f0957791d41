#pragma once

#include "core/infer/inference.h"

namespace sw::editor {

/// Whether the graph says that a node's value has its channels before its rows, which a shape alone cannot tell.
bool hasChannelsFirst(const Graph& graph, const Inference& inference, Slot slot);

}  // namespace sw::editor
