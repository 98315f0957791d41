#pragma once

#include "core/graph/graph.h"

// What the program that exported a model left in it about its structure.
namespace sw {

/// The key under which a graph's or a node's extras remember the model that it came from: "onnx" or "tflite".
std::string_view sourceKeyOf(const Fields& extras);
inline const Fields& sourceNotesOf(const Fields& extras) {
    return fieldsOf(extras[sourceKeyOf(extras)]);
}

bool isImported(const Graph& model);

/// A module of the program that was exported.
struct ExporterScope {
    /// Within the scope around it.
    std::string name;
    /// Its class, if the exporter says.
    std::string kind;
};

/// Those that the node lay in, outermost first: from its metadata, or else from the slashes in its id.
std::vector<ExporterScope> scopesOf(const Node& node);

/// The quoted texts in a list or dictionary as Python prints it, but for those that are keys.
std::vector<std::string> textsInPython(const Value& printed);

}  // namespace sw
