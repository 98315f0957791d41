#pragma once

#include "core/graph/graph.h"
#include "core/io/files.h"

// The bulk data of a graph file, as .npy files in a folder beside it.
namespace sw {

/// Stages the files that the graph file `path` needs and that are not there yet. The patch makes the nodes name them.
Patch stageSideFiles(const Graph& graph, const std::filesystem::path& path, StagedFiles& files);

/// Reads the data of opaque nodes, as `attachFile` does that of constants.
Patch attachOpaqueData(const Graph& graph, const std::filesystem::path& folder);

}  // namespace sw
