#pragma once

#include <filesystem>

#include "core/graph/graph.h"

namespace sw {

inline constexpr int graphFormatVersion = 1;

/// Throws Error for text that is no graph at all; a graph with mistakes is read whole.
/// Constants' files are read from `folder`.
Graph parseGraph(std::string_view text, const std::filesystem::path& folder);
/// One line for each node and each position, so that files diff well.
std::string formatGraph(const Graph& graph);

/// As above, with errors that name the file.
Graph readGraphFile(const std::filesystem::path& path);
void writeGraphFile(const Graph& graph, const std::filesystem::path& path);

/// Reads a constant's `file` into its attachment, or clears that if there is no file. Call it when `file` or
/// `dtype` changes.
void attachFile(Node& node, const std::filesystem::path& folder);
/// A relative path as it must be written when its graph moves to another folder. Empty where it stays as it is.
std::optional<std::string> rebasedPath(const Value& file, const std::filesystem::path& from,
                                       const std::filesystem::path& to);
/// Rewrites relative `file` attributes, and the path of the trained weights, so that they still name the same files
/// when the graph moves to `to`.
Patch rebasePaths(const Graph& graph, const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace sw
