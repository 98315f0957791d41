#include "compute/vulkan/pipeline_cache.h"

#include <fmt/core.h>

#include "compute/vulkan/glsl/matrix_types.h"

namespace sw::vulkan {

std::shared_ptr<const Pipeline> PipelineCache::pipelineFor(const Dispatch& dispatch) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = pipelines_.find(dispatch.shader); found != pipelines_.end()) return found->second;
    const PhysicalDevice& physical = device_->physical();
    const ShaderSource& source = dispatch.shader;
    const std::string key = fmt::format("{} {} {}\n{}\n{}{}", SHAPEWIRE_VERSION, physical.cacheIdentity,
                                        shaderFilesHash(), source.skeleton, source.macros, source.generated);
    std::optional<CompiledShader> shader = store_.find(key);
    const bool isNew = !shader;
    if (isNew) shader = {withStrictFloats(withMatrixTypes(compileShader(source)), physical.floatControls)};
    auto pipeline = std::make_shared<const Pipeline>(createPipeline(*device_, shader->spirv, dispatch.bindingCount(),
                                                                    dispatch.needsFullSubgroups, shader->driverData));
    if (isNew) store_.keep(key, *shader);
    pipelines_.emplace(dispatch.shader, pipeline);
    return pipeline;
}

void PipelineCache::trim() {
    constexpr size_t many = 1024;
    const std::scoped_lock lock(mutex_);
    if (pipelines_.size() > many)
        std::erase_if(pipelines_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace sw::vulkan
