#pragma once

#include "app/editor/document/document.h"

// Constants going into their readers' rows, and coming out of them.
namespace sw::editor {

/// Positions for the constants that an edit left with no reader to be folded into.
Patch placeStranded(const Graph& graph, const Applied& edit);

/// Of the constants that are selected or feed selected nodes: unfolds those that are folded, or if none is, folds all
/// that can be.
void toggleFolding(Document& document);

}  // namespace sw::editor
