#include "compute/vulkan/api/device.h"

namespace sw::vulkan {
namespace {

PhysicalDevice bestDevice(const Instance& instance) {
    std::vector<PhysicalDevice> devices = findPhysicalDevices(instance);
    if (devices.empty()) throw Error("there is no Vulkan device: no driver offers one that computes with Vulkan 1.1");
    return std::move(devices.front());
}

}  // namespace

Device::Device(Options options) : options_(std::move(options)), physical_(bestDevice(instance_)) {
    if (options_.tighten) options_.tighten(physical_.limits);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = physical_.queueFamily,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkPhysicalDeviceFeatures features{.shaderInt64 = limits().hasInt64};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .pEnabledFeatures = &features};
    call(commands().vkCreateDevice, physical_.handle, &info, nullptr, &handle_);
    commands().vkGetDeviceQueue(handle_, physical_.queueFamily, 0U, &queue_);
}

Device::~Device() {
    commands().vkDestroyDevice(handle_, nullptr);
}

void Device::submitAndWait(VkCommandBuffer commandBuffer) {
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commandBuffer};
    try {
        call(commands().vkQueueSubmit, queue_, 1U, &info, VK_NULL_HANDLE);
        call(commands().vkQueueWaitIdle, queue_);
    } catch (const plan::DeviceFailure&) {
        // The caller is about to destroy what the work may still be using.
        commands().vkQueueWaitIdle(queue_);
        throw;
    }
}

VkResult Device::foregoneResult(const char* command) const {
    const Fault fault = options_.intercept ? options_.intercept(command) : Fault::None;
    if (isLost_ || fault == Fault::DeviceLost) return VK_ERROR_DEVICE_LOST;
    return fault == Fault::OutOfMemory ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

void Device::require(VkResult result, const char* command) {
    if (result == VK_SUCCESS) return;
    if (result == VK_ERROR_DEVICE_LOST) isLost_ = true;
    throw plan::DeviceFailure("{} failed in {}: {}", physical_.info.name, command, describe(result));
}

}  // namespace sw::vulkan
