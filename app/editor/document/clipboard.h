#pragma once

#include "app/editor/document/document.h"

// To other programs, the clipboard holds an ordinary graph file. Within this one it holds the nodes themselves, so that
// a copy shares its weights with the original.
namespace sw::editor {

/// The selected nodes and the constants folded into them, with absolute paths, since they belong to no folder.
Graph copySelection(const Document& document);

void putOnClipboard(Graph graph);
/// Throws Error if it holds no graph.
Graph graphOnClipboard(const Document& document);

/// Adds the nodes under free names, with their top left at `corner`, and selects them. A wire from outside them stays
/// if the document has its source.
void paste(Document& document, Graph pasted, Position corner, const QString& what = "Paste");

}  // namespace sw::editor
