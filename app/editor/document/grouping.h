#pragma once

#include "core/outline/projection.h"

// Edits of how a graph is grouped. None changes a value.
namespace sw::editor {

class Document;

/// The patch, with each node that it adds marked as a member of the group in which it appears.
Patch withNewNodesGrouped(const Projection& shown, Patch patch);
/// Puts those of the nodes that have such a mark into their groups.
void assignGroups(Outline& outline, const Graph& graph, const std::vector<Slot>& nodes);

/// Lays out what a closed group holds where its box stood. The other boxes make way, and keep their order.
void unfoldGroup(Document& document, GroupId group);
void foldGroup(Document& document, GroupId group);
/// Lays the graph out anew, without its groups or with them. Returns false if it has none to show.
bool toggleGroups(Document& document);

}  // namespace sw::editor
