#include "compute/vulkan/api/physical_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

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
    VkPhysicalDeviceVulkan12Properties since12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceMaintenance4Properties since13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
                                                   .maxBufferSize = VK_WHOLE_SIZE};
};

Properties queryProperties(const Commands& vk, VkPhysicalDevice handle, uint32_t version) {
    Properties properties;
    properties.core.pNext = &properties.since11;
    if (version >= VK_API_VERSION_1_2) properties.since11.pNext = &properties.since12;
    if (version >= VK_API_VERSION_1_3) properties.since12.pNext = &properties.since13;
    vk.vkGetPhysicalDeviceProperties2(handle, &properties.core);
    return properties;
}

std::optional<uint32_t> findComputeFamily(const Commands& vk, VkPhysicalDevice handle) {
    uint32_t count = 0;
    vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());

    std::optional<uint32_t> found;
    for (uint32_t family = 0; family < count; ++family) {
        const VkQueueFlags flags = families[family].queueFlags;
        if (!(flags & VK_QUEUE_COMPUTE_BIT)) continue;
        // A queue of its own keeps long runs from stalling the desktop.
        if (!(flags & VK_QUEUE_GRAPHICS_BIT)) return family;
        if (!found) found = family;
    }
    return found;
}

VkDeviceSize largestLocalHeap(const VkPhysicalDeviceMemoryProperties& memory) {
    VkDeviceSize largest = 0;
    for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount))
        if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) largest = std::max(largest, heap.size);
    return largest;
}

Limits limitsOf(const Properties& properties, const VkPhysicalDeviceFeatures& features, VkDeviceSize heapBytes) {
    const VkPhysicalDeviceLimits& reported = properties.core.properties.limits;
    const bool isSoftware = properties.core.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    Limits limits;
    limits.memoryBytes = heapBytes;
    limits.allocationBytes =
        std::min({heapBytes, properties.since11.maxMemoryAllocationSize, properties.since13.maxBufferSize});
    limits.bindingBytes = reported.maxStorageBufferRange;
    limits.parameterBytes = reported.maxUniformBufferRange;
    limits.offsetAlignment = std::max(
        {reported.minStorageBufferOffsetAlignment, reported.minUniformBufferOffsetAlignment, VkDeviceSize{64}});
    limits.storageBindings = reported.maxPerStageDescriptorStorageBuffers;
    limits.groupsPerAxis =
        std::min({reported.maxComputeWorkGroupCount[0], reported.maxComputeWorkGroupCount[1], uint32_t{INT32_MAX}});
    limits.hasInt64 = features.shaderInt64;
    limits.stagingBytes = 16 << 20;
    limits.workPerSubmission = isSoftware ? 2e8 : 1e11;
    return limits;
}

FloatControls floatControlsOf(const VkPhysicalDeviceVulkan12Properties& properties) {
    const auto isSeparate = [](VkShaderFloatControlsIndependence independence) {
        return independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
    };
    return {
        .keepsSpecialValues = properties.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE,
        .keepsSubnormals = properties.shaderDenormPreserveFloat32 && isSeparate(properties.denormBehaviorIndependence),
        .roundsToEven = properties.shaderRoundingModeRTEFloat32 && isSeparate(properties.roundingModeIndependence)};
}

std::string driverOf(const Properties& properties) {
    if (properties.since12.driverName[0] == '\0')
        return fmt::format("version {:#x}", properties.core.properties.driverVersion);
    return fmt::format("{} {}", properties.since12.driverName, properties.since12.driverInfo);
}

std::optional<PhysicalDevice> examine(const Commands& vk, VkPhysicalDevice handle) {
    VkPhysicalDeviceProperties basic;
    vk.vkGetPhysicalDeviceProperties(handle, &basic);
    const std::optional<uint32_t> family = findComputeFamily(vk, handle);
    if (basic.apiVersion < VK_API_VERSION_1_1 || !family) return std::nullopt;

    PhysicalDevice device{.handle = handle, .queueFamily = *family};
    const Properties properties = queryProperties(vk, handle, basic.apiVersion);
    VkPhysicalDeviceFeatures features;
    vk.vkGetPhysicalDeviceFeatures(handle, &features);
    vk.vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
    device.limits = limitsOf(properties, features, largestLocalHeap(device.memory));
    device.cacheIdentity = fmt::format("{:x} {:x} {:x} {:02x}", basic.vendorID, basic.deviceID, basic.driverVersion,
                                       fmt::join(basic.pipelineCacheUUID, ""));
    device.floatControls = floatControlsOf(properties.since12);
    device.info = {
        .name = basic.deviceName,
        .kind = std::string(kindOf(basic.deviceType)),
        .driver = driverOf(properties),
        .apiVersion = fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(basic.apiVersion),
                                  VK_API_VERSION_MINOR(basic.apiVersion), VK_API_VERSION_PATCH(basic.apiVersion)),
        .memoryBytes = device.limits.memoryBytes,
        .maxBindingBytes = device.limits.bindingBytes,
        .hasInt64 = device.limits.hasInt64};
    return device;
}

}  // namespace

std::vector<PhysicalDevice> findPhysicalDevices(const Instance& instance) {
    const Commands& vk = instance.commands();
    // Drivers that find no hardware make the enumeration fail, rather than come back empty.
    uint32_t count = 0;
    if (vk.vkEnumeratePhysicalDevices(vk.instance, &count, nullptr) != VK_SUCCESS) return {};
    std::vector<VkPhysicalDevice> handles(count);
    if (vk.vkEnumeratePhysicalDevices(vk.instance, &count, handles.data()) < VK_SUCCESS) return {};
    handles.resize(count);

    std::vector<PhysicalDevice> devices;
    for (VkPhysicalDevice handle : handles)
        if (auto device = examine(vk, handle)) devices.push_back(std::move(*device));
    std::ranges::sort(devices, {}, [](const PhysicalDevice& device) {
        return std::pair(std::ranges::find(kindsBestFirst, device.info.kind), -device.info.memoryBytes);
    });
    return devices;
}

}  // namespace sw::vulkan
