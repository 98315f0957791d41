#pragma once

#include <filesystem>

#include "core/io/files.h"
#include "core/tensor/tensor.h"

namespace sw {

/// Reads any version, byte order and axis order, of booleans, integers and floats.
Tensor readNpy(const std::filesystem::path& path);
Tensor readNpy(const InputFile& file);
/// Likewise, but a large array's elements are read only when they are needed.
Tensor readNpyLater(const std::filesystem::path& path);

/// What `readNpy` would give, from the header alone.
TensorType readNpyType(const std::filesystem::path& path);

/// A type that NumPy lacks is written as the one that `DTypeTraits::npy` names.
void stageNpy(StagedFiles& files, const std::filesystem::path& path, const Tensor& tensor);
void writeNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace sw
