#pragma once

#include <filesystem>
#include <map>

#include <functional>
#include "core/tensor/tensor.h"

namespace sw {

/// Whether the path is a folder, or ends in .npz or .safetensors.
bool holdsNamedArrays(const std::filesystem::path& path);

/// Given all the names, returns those to read.
using NameChoice = std::function<std::vector<std::string>(std::vector<std::string>)>;

/// The tensors of a safetensors file; or the .npy files in a .npz archive, or in a folder and below it, by their
/// paths within it less the extension.
std::map<std::string, Tensor> readNamedArrays(const std::filesystem::path& path, const NameChoice& choose = {});

}  // namespace sw
