#pragma once

#include "core/graph/graph.h"

// A constant that is read and has no position is drawn as a row of each reader. So folding needs no state of its own:
// it follows a rename, is undone with a position, and is saved as the lack of one.
namespace sw {

/// Whether this is a constant that is read, and not just by an output.
bool canFold(const Graph& graph, Slot slot);
bool isFolded(const Graph& graph, Slot slot);

/// These nodes and the constants that are folded into them, in file order.
std::vector<Slot> withFolded(const Graph& graph, std::vector<Slot> nodes);
std::vector<Slot> withoutFolded(const Graph& graph, std::vector<Slot> nodes);

}  // namespace sw
