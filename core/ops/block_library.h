#pragma once

#include "core/graph/graph.h"

// Blocks as they go from one model into another.
namespace sw {

/// Whether they have the same params and nodes, wherever those stand on the canvas.
bool isSameBlock(const Graph& a, const Graph& b);

/// The name of a block that is the same as this one: `wanted`, or that with a number. It is added if there is none.
std::string addBlock(Blocks& blocks, const std::string& wanted, const BlockPtr& block);

/// Those of the model's blocks that the nodes use, however indirectly.
Blocks blocksUsedBy(const std::vector<NodePtr>& nodes, const Blocks& blocks);

/// Adds the blocks that a node uses from `from` to `to`, and makes it use them by their names there.
void bringBlocks(Node& node, const Blocks& from, Blocks& to);

/// The patch that gives a model those of the blocks that it lacks.
Patch defineBlocks(const Graph& model, const Blocks& blocks);

}  // namespace sw
