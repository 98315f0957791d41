#pragma once

#include "app/editor/document/document.h"

// Constants, shape arithmetic and quantization going into the rows and wires that they serve, and coming out of them.
namespace sw::editor {

/// Of the nodes that are selected or feed selected nodes: unfolds those that are folded, or if none is, folds all that
/// can be.
void toggleFolding(Document& document);

}  // namespace sw::editor
