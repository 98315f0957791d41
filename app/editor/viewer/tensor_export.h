#pragma once

#include <string>

#include "app/editor/viewer/tensor_image.h"

namespace sw::editor {

/// A line for each run along the last axis, or for each element of a vector. It holds only numbers, so a spreadsheet
/// finds no name in it to take for a formula.
std::string csvOf(const Tensor& tensor);

/// Quoted, and after an apostrophe if a spreadsheet would take it for a formula.
std::string csvCellOf(std::string_view text);
/// A pixel to a cell, in the viewer's colours.
std::string pngOfTiles(TileGrid grid);

}  // namespace sw::editor
