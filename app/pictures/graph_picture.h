#pragma once

#include <filesystem>
#include <optional>

#include "core/graph/graph.h"

// A graph with its shapes, for people to look at. SVG and PNG need a QGuiApplication, though no display.
namespace sw {

/// Whether the name ends in .dot, .svg or .png.
bool isDrawingPath(const std::filesystem::path& path);

/// In the format that the name ends in. Nodes without a position are laid out. A long graph is broken into lines in a
/// PNG, and one that would be illegible even so is refused with an Error. With a depth, it shows the groups of the
/// outline, opened to so many levels.
std::string encodeDrawing(const Graph& graph, const std::filesystem::path& path, std::optional<int> depth = {});
void writeDrawing(const Graph& graph, const std::filesystem::path& path, std::optional<int> depth = {});

}  // namespace sw
