#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <span>
#include "core/graph/graph.h"

// Graphs to and from files. Failures are thrown as an Error that names the file.
namespace sw {

/// A row of the registry. Each format's own code is in a folder of its own.
struct Format {
    /// For messages: "an ONNX model".
    std::string_view kind;
    std::string_view extension;
    /// By a file's first bytes.
    bool (*recognises)(std::string_view start);
    Graph (*read)(const std::filesystem::path&);
    void (*write)(const Graph&, const std::filesystem::path&);
};

/// Null if no format has the path's extension.
const Format* formatNamedBy(const std::filesystem::path& path);
/// By the file's content, or where that tells nothing, by its extension. One that we do not read is refused as what it
/// is.
const Format& formatOf(const std::filesystem::path& path);

/// Whether a document may be saved over this file: neither its name nor what it holds is of another format.
bool takesGraphFile(const std::filesystem::path& path);

/// Weights are in memory on return.
Graph openGraph(const std::filesystem::path& path);

/// In the format that the extension names, or else as a graph file. Only that takes errors. Whole or not at all.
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
