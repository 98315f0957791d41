#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sw::vulkan {

struct ShaderSource {
    /// A file in shaders/.
    std::string skeleton;
    /// Lines that come before it.
    std::string macros;
    /// What it gets from `#include "generated"`.
    std::string generated;

    void define(std::string_view name, int64_t value);
    auto operator<=>(const ShaderSource&) const = default;
};

/// To SPIR-V for Vulkan 1.1.
std::vector<uint32_t> compileShader(const ShaderSource& source);

/// Changes with any file in shaders/.
uint64_t shaderFilesHash();

/// glslang builds its tables during the first shader of a process. This does that early, on any thread.
void warmUpCompiler();

}  // namespace sw::vulkan
