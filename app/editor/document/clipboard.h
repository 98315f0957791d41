#pragma once

#include "app/editor/document/document.h"

// The clipboard holds an ordinary graph file, so that it also works with a text editor.
namespace sw::editor {

/// The selected nodes as a graph file, with absolute paths, since the text belongs to no folder.
std::string copySelection(const Document& document);

/// Adds the nodes of a graph file under free names, with their top left at `corner`, and selects them. A wire from
/// outside the text stays if this graph has its source. Throws Error if the text is not a graph.
void paste(Document& document, std::string_view text, Position corner, const QString& what = "Paste");

}  // namespace sw::editor
