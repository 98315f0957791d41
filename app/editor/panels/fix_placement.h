#pragma once

#include "app/editor/document/document.h"

namespace sw::editor {

/// A fix of the model as a patch to the graph that has been entered, with places for the nodes that it adds just before
/// `faulty`. If there is no room there, that node and all that stands after it move right.
Patch withNewNodesPlaced(const Document& document, Slot faulty, Patch fix);

}  // namespace sw::editor
