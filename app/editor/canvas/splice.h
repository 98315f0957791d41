#pragma once

#include "app/editor/canvas/canvas.h"

// Putting a node into wires that are already there.
namespace sw::editor {

/// About what a node takes with its shape tag, before it exists to be measured.
inline constexpr QSizeF newNodeRoom(NodeFigure::width + 100, 195);

/// Whether a node has a first input and outputs, and no wire at any of them.
bool isLoose(const Canvas& canvas, Slot slot);

/// Puts `node` between the inputs `wires` and the one output that they read, near `x`. If there is no room for it
/// there, all that stands after that output moves right.
Patch splicePatch(const Canvas& canvas, Node node, const std::vector<Hit>& wires, double x);

}  // namespace sw::editor
