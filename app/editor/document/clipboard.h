#pragma once

#include "app/editor/document/document.h"
#include "app/pictures/frames.h"

// To other programs, the clipboard holds an ordinary graph file. Within this one it holds the nodes themselves, so that
// a copy shares its weights with the original.
namespace sw::editor {

/// Part of a document.
struct Excerpt {
    std::vector<Slot> nodes;
    std::vector<Frame> frames;
};

/// With the constants folded into the nodes, and with absolute paths, since it belongs to no folder.
Graph copyOf(const Document& document, const Excerpt& excerpt);

void putOnClipboard(Graph graph);
/// Throws Error if it holds no graph.
Graph graphOnClipboard(const Document& document);

/// Adds the nodes under free names and their frames, with the top left at `corner`, and selects the nodes. A wire from
/// outside them stays if the document has its source.
void paste(Document& document, Graph copied, Position corner, const QString& what = "Paste");

}  // namespace sw::editor
