#pragma once

#include "compute/vulkan/api/buffer.h"
#include "compute/vulkan/api/pipeline.h"

namespace sw::vulkan {

/// Hands out descriptor sets, which live as long as it does.
class DescriptorPool {
public:
    explicit DescriptorPool(Device& device) : device_(&device) {}

    /// A set for the pipeline, with a range for each of its bindings.
    VkDescriptorSet bind(const Pipeline& pipeline, const std::vector<BufferRange>& ranges);

private:
    void grow();

    Device* device_;
    std::vector<Owned<VkDescriptorPool>> pools_;
    uint32_t setsLeft_ = 0;
};

}  // namespace sw::vulkan
