#pragma once

#include "app/editor/document/new_nodes.h"

// What the selection means to the steps of model surgery.
namespace sw::editor {

enum class Stream { Up, Down };

/// Adds the boxes of all that the selected nodes read, or of all that reads them.
void selectStream(Document& document, Stream stream);

/// The paths of the selection's results that no selected node reads.
std::vector<std::string> lastValuesOf(const Document& document);
/// The paths of the selected nodes.
std::vector<std::string> selectedPaths(const Document& document);

/// The selection as a graph to find, and the choice as its replacement. Throws Error if the selection's inputs have no
/// known types.
std::pair<Graph, Graph> replacementFor(const Document& document, const OperatorChoice& choice);

/// A step's patch, with a fresh layout if the model has groups or changes much. `edited` has had the patch.
Patch withLayoutAfterStep(const Graph& edited, Patch patch);

}  // namespace sw::editor
