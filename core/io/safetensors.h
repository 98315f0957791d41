#pragma once

#include <filesystem>
#include <map>

#include "core/graph/value.h"
#include "core/tensor/tensor.h"

namespace sw {

class StagedFiles;

/// The header's length, in 8 bytes, and then a JSON object.
inline bool startsAsSafetensors(std::string_view start) {
    return start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

/// By name. Their elements are read when they are needed. Throws an Error that names the file.
std::map<std::string, Tensor> readSafetensors(const std::filesystem::path& path);

/// The notes that its writer left in it. Throws as `readSafetensors` does.
Fields safetensorsMetadata(const std::filesystem::path& path);

/// Each entry of `metadata` must be text. Throws Error for a type that the format lacks.
void stageSafetensors(StagedFiles& files, const std::filesystem::path& path,
                      const std::map<std::string, Tensor>& tensors, const Fields& metadata = {});

}  // namespace sw
