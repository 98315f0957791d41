#pragma once

#include <filesystem>

#include "core/tensor/tensor.h"

namespace sw {

/// The numbers of a CSV file as a spreadsheet, pandas or NumPy saves it: a matrix of int64 if all are whole, and else
/// of float64. Adds to `notes` what it left out. Throws an Error that names the file, and the cell if one is at fault.
Tensor readCsv(const std::filesystem::path& path, std::vector<std::string>& notes);

}  // namespace sw
