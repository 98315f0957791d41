#include "compute/vulkan/pipeline_cache.h"

namespace sw::vulkan {

std::shared_ptr<const Pipeline> PipelineCache::pipelineFor(const Dispatch& dispatch) {
    if (const auto found = pipelines_.find(dispatch.shader); found != pipelines_.end()) return found->second;
    const std::vector<uint32_t> spirv =
        withStrictFloats(compileShader(dispatch.shader), device_->physical().floatControls);
    auto pipeline = std::make_shared<const Pipeline>(createPipeline(*device_, spirv, dispatch.bindingCount()));
    pipelines_.emplace(dispatch.shader, pipeline);
    return pipeline;
}

void PipelineCache::trim() {
    constexpr size_t many = 1024;
    if (pipelines_.size() > many)
        std::erase_if(pipelines_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace sw::vulkan
