#pragma once

#include <filesystem>

#include "core/tensor/tensor.h"

namespace sw {

struct Converted {
    Tensor tensor;
    /// "3 values are too large for float16, and became infinite"; empty if none is.
    std::string overflow;
};

/// The array of a file, as another type. That must be a float or hold every value, or else an Error names the file.
Converted convertArray(const Tensor& array, DType dtype, const std::filesystem::path& path);

}  // namespace sw
