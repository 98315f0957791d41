#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sw::vulkan {

struct CompiledShader {
    std::vector<uint32_t> spirv;
    /// What the driver made of it: the data of a `VkPipelineCache`.
    std::string driverData;
};

/// Compiled shaders on disk, a file for each. It is only a cache: a file that is damaged or cannot be written is as
/// good as none.
class ShaderStore {
public:
    /// Without a folder, it keeps nothing.
    explicit ShaderStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

    /// `key` holds everything that the result depends on.
    std::optional<CompiledShader> find(const std::string& key) const;
    void keep(const std::string& key, const CompiledShader& shader);

private:
    std::filesystem::path pathOf(const std::string& key) const;
    void dropOldest() const;

    std::filesystem::path folder_;
    bool isTrimmed_ = false;
};

}  // namespace sw::vulkan
