#pragma once

#include <filesystem>

#include "core/graph/graph.h"

// A graph with its shapes, for people to look at. SVG and PNG need a QGuiApplication, though no display.
namespace sw {

/// Whether the name ends in .dot, .svg or .png.
bool isDrawingPath(const std::filesystem::path& path);

/// In the format that the name ends in. Nodes without a position are laid out. A long graph is broken into lines in a
/// PNG, and one that would be illegible even so is refused with an Error.
std::string encodeDrawing(const Graph& graph, const std::filesystem::path& path);
void writeDrawing(const Graph& graph, const std::filesystem::path& path);

}  // namespace sw
