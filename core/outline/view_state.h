#pragma once

#include "core/outline/projection.h"

// What a graph's file holds of its view, under `editor.view`.
namespace sw {

const Fields& viewStateOf(const Graph& graph);
/// The graph's extras with these entries of that state changed. A null value removes one.
Fields withViewState(const Graph& graph, const Fields& entries);

/// Whether its positions are those of nodes within groups, or else whether it has none yet. Positions that were given
/// to a flat graph are kept.
bool showsGroups(const Graph& graph);

/// Those of stand-ins too.
Patch withoutPositions(const Graph& graph);

/// Of one of the model's graphs, with the groups that are saved as open.
View viewOf(const Graph& model, const Graph& graph, const Outline& outline, GroupId entered = wholeGraph);

}  // namespace sw
