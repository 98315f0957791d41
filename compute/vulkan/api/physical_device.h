#pragma once

#include "compute/plan/backend.h"
#include "compute/vulkan/api/device_info.h"
#include "compute/vulkan/api/instance.h"
#include "compute/vulkan/api/options.h"
#include "compute/vulkan/glsl/strict_floats.h"

namespace sw::vulkan {

/// What a device says of itself.
struct PhysicalDevice {
    VkPhysicalDevice handle = VK_NULL_HANDLE;
    uint32_t computeFamily = 0;
    /// The same, unless the device has copy engines of its own.
    uint32_t transferFamily = 0;
    /// Those that are to be enabled.
    std::vector<const char*> extensions;
    bool hasMemoryBudget = false;
    DeviceInfo info;
    Limits limits;
    FloatControls floatControls;
    /// That of the compute queue. With no bits, there is none.
    struct Clock {
        uint32_t bits = 0;
        double nanosecondsPerTick = 0;
    } clock;
    /// Differs wherever compiled pipelines may.
    std::string cacheIdentity;
    VkPhysicalDeviceMemoryProperties memory{};
    /// Where tensors go. A card may have a second, small one that the host can map.
    uint32_t localHeap = 0;
};

/// Those with Vulkan 1.1 and a compute queue, best first.
std::vector<PhysicalDevice> findPhysicalDevices(const Instance& instance);

}  // namespace sw::vulkan
