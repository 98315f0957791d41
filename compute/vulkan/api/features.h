#pragma once

#include "compute/vulkan/api/physical_device.h"

namespace sw::vulkan {

/// The optional features that shaders use, as the chain of structures in which a device reports them or is asked for
/// them.
struct Features {
    /// Has the structures for what the limits claim, set to ask for that.
    explicit Features(const Limits& limits);
    Features(const Features&) = delete;
    Features& operator=(const Features&) = delete;
    ~Features() = default;

    /// VK_KHR_cooperative_matrix is newer than the headers of some systems.
    struct CooperativeMatrix {
        VkStructureType sType = static_cast<VkStructureType>(1000506000);
        void* pNext = nullptr;
        VkBool32 cooperativeMatrix = VK_FALSE;
        VkBool32 robustBufferAccess = VK_FALSE;
    };

    VkPhysicalDeviceFeatures2 core{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceVulkan12Features since12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan13Features since13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    CooperativeMatrix cooperative;
};

/// Fills in the device's extensions, and the features among its limits.
void findFeatures(const Commands& vk, uint32_t version, int64_t subgroupSize, PhysicalDevice& device);

}  // namespace sw::vulkan
