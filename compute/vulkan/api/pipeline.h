#pragma once

#include "compute/vulkan/api/device.h"

namespace sw::vulkan {

/// Binding 0 of every shader is a uniform buffer of parameters, and the rest are storage buffers. Its one push constant
/// is the number of its first workgroup.
constexpr VkDescriptorType descriptorTypeAt(uint32_t binding) {
    return binding == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

struct Pipeline {
    Owned<VkDescriptorSetLayout> setLayout;
    Owned<VkPipelineLayout> layout;
    Owned<VkPipeline> handle;
};

/// `driverData` is what an earlier call left there, which spares the driver its compiling, or empty.
Pipeline createPipeline(Device& device, const std::vector<uint32_t>& spirv, uint32_t bindingCount,
                        bool needsFullSubgroups, std::string& driverData);

}  // namespace sw::vulkan
