#pragma once

#include <functional>
#include "core/graph/graph.h"

// The common edits, as patches. The nodes that they name must exist.
namespace sw {

/// `wanted` if no node or wire uses it, else the first free of `wanted_2`, `wanted_3`, ...
std::string freshId(const Graph& graph, const std::string& wanted);

/// A null value removes the attribute.
Patch setAttribute(const Graph& graph, const std::string& id, std::string_view name, const Value& value);
/// An empty wire disconnects. Unwired inputs at the end are dropped.
Patch setInput(const Graph& graph, const std::string& id, int port, const Wire& wire);
/// Also unwires the nodes that read them.
Patch removeNodes(const Graph& graph, const std::vector<std::string>& ids);
/// Wires, position and place in the file follow. `newId` must be free.
Patch renameNode(const Graph& graph, const std::string& id, const std::string& newId);

/// What makes one graph into the other. Nodes and blocks that they share are left out.
Patch patchBetween(const Graph& before, const Graph& after);

/// The layers that own weights go back to seeded ones.
Patch dropTrainedWeights(const Graph& model);

/// A patch to one of the model's blocks, as a patch to the model.
Patch withinBlock(const Graph& model, const std::string& name, const Patch& patch);

/// What `edit` makes of the main graph and of each block. It is given the block's name, which is empty for the former.
Patch inEveryGraph(const Graph& model, const std::function<Patch(const Graph&, const std::string& block)>& edit);

}  // namespace sw
