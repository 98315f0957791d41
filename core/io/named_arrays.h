#pragma once

#include <filesystem>
#include <map>

#include "core/tensor/tensor.h"

namespace sw {

/// Whether the path is a folder or ends in .npz.
bool holdsNamedArrays(const std::filesystem::path& path);

/// The .npy files in a folder and below it, or in a .npz archive, by their paths within it less the extension.
std::map<std::string, Tensor> readNamedArrays(const std::filesystem::path& path);

}  // namespace sw
