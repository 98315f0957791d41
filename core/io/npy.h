#pragma once

#include <filesystem>

#include "core/io/files.h"
#include "core/tensor/tensor.h"

namespace sw {

struct NpyArray {
    Tensor tensor;
    /// NumPy's name for the type in the file, such as "float64".
    std::string storedType;
};

/// Reads any version, byte order and axis order, of booleans, integers and floats. With `wanted` it converts, if that
/// is a float or holds every value.
NpyArray readNpy(const std::filesystem::path& path, std::optional<DType> wanted = {});
NpyArray readNpy(const InputFile& file, std::optional<DType> wanted = {});

/// What `readNpy` would give without `wanted`, from the header alone.
TensorType readNpyType(const std::filesystem::path& path);

/// A type that NumPy lacks is written as the one that `DTypeTraits::npy` names.
void stageNpy(StagedFiles& files, const std::filesystem::path& path, const Tensor& tensor);
void writeNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace sw
