#pragma once

#include <filesystem>

#include "app/editor/viewer/tensor_image.h"

// Failures are thrown as an Error that names the file.
namespace sw::editor {

/// A line for each run along the last axis, or for each element of a vector. It holds only numbers, so a spreadsheet
/// finds no name in it to take for a formula.
void writeCsv(const std::filesystem::path& path, const Tensor& tensor);

/// A pixel to a cell, in the viewer's colours.
void writePng(const std::filesystem::path& path, TileGrid grid);

}  // namespace sw::editor
