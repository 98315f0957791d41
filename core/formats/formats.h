#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/graph/graph.h"

// Graphs to and from files, by extension. Failures are thrown as an Error that names the file.
namespace sw {

bool isOnnxPath(const std::filesystem::path& path);

/// An ONNX model if the name ends in .onnx, and else a graph file. Weights are in memory on return.
Graph openGraph(const std::filesystem::path& path);

/// As ONNX if the name ends in .onnx, which a graph with errors refuses, and else as a graph file. Whole or not at all.
/// `file` attributes must already be relative to the new folder: see `rebasePaths`.
///
/// Beside a graph file NAME.json, large constants that have no `file` go to NAME.weights/, each named after its
/// content. So saving again writes only what changed, no file ever gets other content, and the graph in memory needs
/// no edit.
void saveGraph(const Graph& graph, const std::filesystem::path& path);

/// These nodes as a graph of their own. Constants that feed them come along, other wires that enter become inputs, and
/// results that leave or that nothing reads become outputs. Throws Error if the type of an entering wire is not known.
Graph extractSelection(const Graph& graph, const std::vector<std::string>& ids);

/// The name that this value's tensor had in the model that it came from; else the node's id.
std::string foreignNameOf(const Graph& graph, const Wire& value);

}  // namespace sw
