#pragma once

#include <filesystem>

#include "app/pictures/array_files.h"
#include "core/ops/source_data.h"

// Arrays and pictures as data for `input` nodes. Failures are thrown as an Error that names the file.
namespace sw {

struct LoadedInput {
    Tensor tensor;
    /// What was changed to make it fit: a conversion, a resize.
    std::vector<std::string> notes;
};

/// Reads an array or a picture for the input `name`, as a tensor of `type`, whose named sizes take what the file has.
LoadedInput loadInput(const std::filesystem::path& path, const std::string& name, const TensorType& type,
                      const PictureRecipe& recipe = {});

/// The names of classes, one to a line.
std::vector<std::string> readLabels(const std::filesystem::path& path);

/// The type for a new input that reads this file, without decoding a picture: an array's own, or float32
/// 1×height×width×channels.
TensorType naturalTypeOf(const std::filesystem::path& path, const std::string& name);

/// For an input that takes any rank: its type, in the file's own shape.
TensorType withRankOf(const std::filesystem::path& path, const std::string& name, TensorType type);

}  // namespace sw
