#include "compute/vulkan/api/physical_device.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "compute/vulkan/api/features.h"

namespace sw::vulkan {
namespace {

constexpr std::array<std::string_view, 5> kindsBestFirst{"discrete", "integrated", "virtual", "other", "software"};

std::string_view kindOf(VkPhysicalDeviceType type) {
    switch (type) {
        case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return "discrete";
        case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return "integrated";
        case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return "virtual";
        case VK_PHYSICAL_DEVICE_TYPE_CPU: return "software";
        default: return "other";
    }
}

/// A part that the device's version does not have keeps these values.
struct Properties {
    VkPhysicalDeviceProperties2 core{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceMaintenance3Properties since11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties since12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceMaintenance4Properties since13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
                                                   .maxBufferSize = VK_WHOLE_SIZE};
};

Properties queryProperties(const Commands& vk, VkPhysicalDevice handle, uint32_t version) {
    Properties properties;
    properties.core.pNext = &properties.subgroups;
    properties.subgroups.pNext = &properties.since11;
    if (version >= VK_API_VERSION_1_2) properties.since11.pNext = &properties.since12;
    if (version >= VK_API_VERSION_1_3) properties.since12.pNext = &properties.since13;
    vk.vkGetPhysicalDeviceProperties2(handle, &properties.core);
    return properties;
}

using Families = std::vector<VkQueueFamilyProperties>;

Families queueFamiliesOf(const Commands& vk, VkPhysicalDevice handle) {
    uint32_t count = 0;
    vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
    Families families(count);
    vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
    return families;
}

/// The first family of queues that has the flag `wanted` and none of `unwanted`.
std::optional<uint32_t> findFamily(const Families& families, VkQueueFlags wanted, VkQueueFlags unwanted) {
    for (uint32_t family = 0; family < families.size(); ++family)
        if ((families[family].queueFlags & (wanted | unwanted)) == wanted) return family;
    return std::nullopt;
}

/// Drivers list their types so that the first match is the one that a buffer gets.
uint32_t localHeapOf(const VkPhysicalDeviceMemoryProperties& memory) {
    for (const VkMemoryType& type : std::span(memory.memoryTypes, memory.memoryTypeCount))
        if (type.propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) return type.heapIndex;
    return 0;
}

Limits limitsOf(const Properties& properties, VkDeviceSize heapBytes) {
    const VkPhysicalDeviceLimits& reported = properties.core.properties.limits;
    const VkPhysicalDeviceType type = properties.core.properties.deviceType;
    const bool isSoftware = type == VK_PHYSICAL_DEVICE_TYPE_CPU;
    Limits limits;
    limits.memoryBytes = heapBytes;
    limits.allocationBytes =
        std::min({heapBytes, properties.since11.maxMemoryAllocationSize, properties.since13.maxBufferSize});
    limits.bindingBytes = reported.maxStorageBufferRange;
    limits.parameterBytes = reported.maxUniformBufferRange;
    limits.offsetAlignment = std::max(
        {reported.minStorageBufferOffsetAlignment, reported.minUniformBufferOffsetAlignment, VkDeviceSize{64}});
    limits.storageBindings = reported.maxPerStageDescriptorStorageBuffers;
    limits.groupsPerDispatch = reported.maxComputeWorkGroupCount[0];
    limits.groupInvocations = std::min(reported.maxComputeWorkGroupInvocations, reported.maxComputeWorkGroupSize[0]);
    limits.sharedBytes = reported.maxComputeSharedMemorySize;
    limits.loopIterations = isSoftware ? 60'000 : INT32_MAX;
    limits.busyInvocations = isSoftware ? 128 : type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 16384 : 4096;
    limits.isGpu = !isSoftware;
    limits.stagingBytes = 8 << 20;
    return limits;
}

FloatControls floatControlsOf(const VkPhysicalDeviceVulkan12Properties& properties) {
    const bool roundsApart = properties.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
    return {.keepsSpecialValues = properties.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE,
            .roundsToEven = properties.shaderRoundingModeRTEFloat32 && roundsApart};
}

std::string driverOf(const Properties& properties) {
    if (properties.since12.driverName[0] == '\0')
        return fmt::format("version {:#x}", properties.core.properties.driverVersion);
    return fmt::format("{} {}", properties.since12.driverName, properties.since12.driverInfo);
}

std::optional<PhysicalDevice> examine(const Commands& vk, VkPhysicalDevice handle) {
    VkPhysicalDeviceProperties basic;
    vk.vkGetPhysicalDeviceProperties(handle, &basic);
    const Families families = queueFamiliesOf(vk, handle);
    // A queue of its own keeps long runs from stalling the desktop.
    std::optional<uint32_t> family = findFamily(families, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT);
    if (!family) family = findFamily(families, VK_QUEUE_COMPUTE_BIT, 0);
    if (basic.apiVersion < VK_API_VERSION_1_1 || !family) return std::nullopt;

    // Video queues can copy too, but copy engines do nothing else.
    constexpr VkQueueFlags otherWork =
        ~VkQueueFlags{VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT};
    PhysicalDevice device{.handle = handle,
                          .computeFamily = *family,
                          .transferFamily = findFamily(families, VK_QUEUE_TRANSFER_BIT, otherWork).value_or(*family)};
    const Properties properties = queryProperties(vk, handle, basic.apiVersion);

    vk.vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
    device.localHeap = localHeapOf(device.memory);
    device.limits = limitsOf(properties, device.memory.memoryHeaps[device.localHeap].size);
    findFeatures(vk, basic.apiVersion, properties.subgroups.subgroupSize, device);
    device.cacheIdentity = fmt::format("{:x} {:x} {:x} {:02x}", basic.vendorID, basic.deviceID, basic.driverVersion,
                                       fmt::join(basic.pipelineCacheUUID, ""));
    device.clock = {families[*family].timestampValidBits, basic.limits.timestampPeriod};
    device.floatControls = floatControlsOf(properties.since12);
    device.info = {
        .name = basic.deviceName,
        .kind = std::string(kindOf(basic.deviceType)),
        .driver = driverOf(properties),
        .apiVersion = fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(basic.apiVersion),
                                  VK_API_VERSION_MINOR(basic.apiVersion), VK_API_VERSION_PATCH(basic.apiVersion)),
        .memoryBytes = device.limits.memoryBytes,
        .maxBindingBytes = device.limits.bindingBytes,
        .subgroupSize = properties.subgroups.subgroupSize,
        .hasInt64 = device.limits.hasInt64,
        .hasIntegerDot = device.limits.hasIntegerDot,
        .hasCooperativeMatrices = device.limits.cooperative.has_value()};
    return device;
}

}  // namespace

std::vector<PhysicalDevice> findPhysicalDevices(const Instance& instance) {
    const Commands& vk = instance.commands();
    std::vector<PhysicalDevice> devices;
    // Drivers that find no hardware make the enumeration fail, rather than come back empty.
    for (VkPhysicalDevice handle : listed(VkPhysicalDevice(), vk.vkEnumeratePhysicalDevices, vk.instance))
        if (auto device = examine(vk, handle)) devices.push_back(std::move(*device));
    std::ranges::stable_sort(devices, {}, [](const PhysicalDevice& device) {
        return std::pair(std::ranges::find(kindsBestFirst, device.info.kind), -device.info.memoryBytes);
    });
    return devices;
}

}  // namespace sw::vulkan
