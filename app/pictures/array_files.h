#pragma once

#include <filesystem>

#include "core/tensor/tensor.h"

// Arrays in any of the files that people keep them in. Failures are thrown as an Error that names the file.
namespace sw {

/// By its first bytes or its name. Any other file is taken for a picture.
bool isArrayFile(const std::filesystem::path& path);

/// The array in a .npy, .npz, .safetensors, .pb or CSV file, in the file's own type. Of several, it is the one called
/// `name`. A table is brought to the rank of `wanted` where that leaves no doubt. Adds to `notes` what was left out.
Tensor readArray(const std::filesystem::path& path, const std::string& name, const std::optional<Shape>& wanted,
                 std::vector<std::string>& notes);

/// Whether its numbers are text, which has no type to be converted from.
bool isTableFile(const std::filesystem::path& path);

}  // namespace sw
