#pragma once

#include "core/ops/checked_node.h"

namespace sw {

/// Finds the blocks that a node names, gives it their ports, and adds what is wrong with using them.
void connectBlocks(CheckedNode& node, const Scope& scope, int writtenInputs);

}  // namespace sw
