#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <span>
#include <stop_token>
#include "core/graph/graph.h"

// Graphs to and from files. Failures are thrown as an Error that names the file.
namespace sw {

class StagedFiles;

/// A row of the registry. Each format's own code is in a folder of its own.
struct Format {
    /// For messages: "an ONNX model".
    std::string_view kind;
    std::string_view extension;
    /// By a file's first bytes.
    bool (*recognises)(std::string_view start);
    Graph (*read)(const std::filesystem::path&);
    /// Adds the file, and any that belong beside it. Returns what it had to change, as whole sentences.
    std::vector<std::string> (*stage)(const Graph&, const std::filesystem::path&, StagedFiles&);
    /// Whether it is only run, and so has no layers to train and no params.
    bool isForRuntime = false;
    /// Optional. What a file of this graph would be: "opset 17, IR version 8, 412 nodes".
    std::string (*describe)(const Graph&) = nullptr;
};

/// Null if no format has the path's extension.
const Format* formatNamedBy(const std::filesystem::path& path);
/// By the file's content, or where that tells nothing, by its extension. One that we do not read is refused as what it
/// is.
const Format& formatOf(const std::filesystem::path& path);

/// Whether a document may be saved over this file: neither its name nor what it holds is of another format.
bool takesGraphFile(const std::filesystem::path& path);

/// Large weights are read only when their elements are needed, so their files must stay as they are until then.
Graph openGraph(const std::filesystem::path& path);
/// Reads them now, unless they are more than the memory.
void loadWeights(const Graph& graph, const std::stop_token& stop = {});

/// In the format that the extension names, or else as a graph file. Only that takes errors. Whole or not at all.
/// `file` attributes must already be relative to the new folder: see `rebasePaths`.
///
/// Beside a graph file NAME.json, large constants that have no `file` go to NAME.weights/, each named after its
/// content. So saving again writes only what changed, no file ever gets other content, and the graph in memory needs
/// no edit.
///
/// Returns what the user should be told: what had to change, and which weights are in doubt.
std::vector<std::string> saveGraph(const Graph& graph, const std::filesystem::path& path);
/// Likewise, for the caller to commit.
std::vector<std::string> stageGraph(const Graph& graph, const std::filesystem::path& path, StagedFiles& files);

/// The graph as another tool would see its export to ONNX: written to a temporary file and read again, without hints.
Graph throughOnnx(const Graph& graph);

/// The input that a constant stands for, if its model lets callers give other data in its place.
std::optional<Node> inputInPlaceOf(const Node& constant);

/// These nodes as a graph of their own. Constants that feed them come along, other wires that enter become inputs, and
/// results that leave or that nothing reads become outputs. Throws Error if the type of an entering wire is not known.
Graph extractSelection(const Graph& graph, const std::vector<std::string>& ids);

}  // namespace sw
