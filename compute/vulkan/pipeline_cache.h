#pragma once

#include <map>
#include <mutex>

#include "compute/vulkan/api/pipeline.h"
#include "compute/vulkan/kernels/dispatch.h"
#include "compute/vulkan/shader_store.h"

namespace sw::vulkan {

/// A pipeline for each distinct shader text. Sizes and literals are not in that text, so editing them compiles nothing.
class PipelineCache {
public:
    PipelineCache(Device& device, std::filesystem::path folder) : device_(&device), store_(std::move(folder)) {}

    std::shared_ptr<const Pipeline> pipelineFor(const Dispatch& dispatch);
    /// Once there are many, drops those that nobody holds.
    void trim();

private:
    Device* device_;
    std::mutex mutex_;
    ShaderStore store_;
    std::map<ShaderSource, std::shared_ptr<const Pipeline>> pipelines_;
};

}  // namespace sw::vulkan
