#pragma once

#include "core/graph/graph.h"
#include "core/io/files.h"

// The bulk data of a graph file, as .npy files in a folder beside it.
namespace sw {

/// Stages the files that the graph file `path` needs and that are not there yet. The patch makes the nodes name them.
Patch stageSideFiles(const Graph& graph, const std::filesystem::path& path, StagedFiles& files);

/// For a file that is named after its content, the check of that, which is done once; or else null. `owner` is the id
/// of its node, after the name of its block and a dot.
std::function<std::string()> contentCheck(const std::filesystem::path& file, const Tensor& stored,
                                          const std::string& owner);

/// Reads the data of opaque nodes, as `attachFile` does that of constants.
Patch attachOpaqueData(const Graph& graph, const std::filesystem::path& folder);

}  // namespace sw
