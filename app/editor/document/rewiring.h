#pragma once

#include <functional>

#include "app/editor/document/editing.h"

// Edits that lead wires around nodes, or cut them. Each is one undo step.
namespace sw::editor {

/// Removes the selection, and gives its readers what flowed into it.
void removeAndJoin(Document& document);

void cutWires(Document& document, const std::vector<InputPort>& ports);
/// The wires between the selection and the rest of the graph.
void cutAroundSelection(Document& document);

/// Turns the selected nodes into identities that remember what they were, or if all are bypassed, turns them back.
/// So a bypass needs nothing of a backend or an exporter.
void toggleBypass(Document& document);

/// Gives new ids to the sources that a bypassed node remembers. Returns whether any changed.
bool renameBypassedSources(Node& node, const std::function<std::string(const std::string&)>& newIdOf);

}  // namespace sw::editor
