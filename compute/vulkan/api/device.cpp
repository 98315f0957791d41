#include "compute/vulkan/api/device.h"

#include "compute/vulkan/api/features.h"

namespace sw::vulkan {
namespace {

PhysicalDevice deviceAt(const Instance& instance, size_t index) {
    std::vector<PhysicalDevice> devices = findPhysicalDevices(instance);
    if (devices.empty()) throw Error("there is no Vulkan device: no driver offers one that computes with Vulkan 1.1");
    if (index >= devices.size()) throw Error("Vulkan device {} is no longer listed", index);
    return std::move(devices[index]);
}

}  // namespace

Device::Device(Options options) : options_(std::move(options)), physical_(deviceAt(instance_, options_.device)) {
    if (options_.tighten) options_.tighten(physical_.limits);

    const float priority = 1;
    const auto queueOf = [&](Queue queue) {
        return VkDeviceQueueCreateInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = familyOf(queue),
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
    };
    const std::array queues{queueOf(Queue::Compute), queueOf(Queue::Transfer)};
    const Features features(limits());
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features.core,
                                  .queueCreateInfoCount = physical_.computeFamily == physical_.transferFamily ? 1U : 2U,
                                  .pQueueCreateInfos = queues.data(),
                                  .enabledExtensionCount = static_cast<uint32_t>(physical_.extensions.size()),
                                  .ppEnabledExtensionNames = physical_.extensions.data()};
    call(commands().vkCreateDevice, physical_.handle, &info, nullptr, &handle_);
    for (size_t k = 0; k < queues.size(); ++k)
        commands().vkGetDeviceQueue(handle_, queues[k].queueFamilyIndex, 0U, &queues_[k]);
}

Device::~Device() {
    commands().vkDestroyDevice(handle_, nullptr);
}

std::optional<int64_t> Device::budgetLeft() const {
    if (!physical_.hasMemoryBudget) return std::nullopt;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                             .pNext = &budget};
    commands().vkGetPhysicalDeviceMemoryProperties2(physical_.handle, &memory);
    const uint32_t heap = physical_.localHeap;
    return static_cast<int64_t>(budget.heapBudget[heap] - std::min(budget.heapUsage[heap], budget.heapBudget[heap]));
}

void Device::submit(Queue queue, VkCommandBuffer commandBuffer, VkFence fence) {
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commandBuffer};
    const std::scoped_lock lock(submitting_);
    call(commands().vkQueueSubmit, queues_[static_cast<size_t>(queue)], 1U, &info, fence);
}

VkResult Device::foregoneResult(const char* command) const {
    const Fault fault = options_.intercept ? options_.intercept(command) : Fault::None;
    if (isLost_ || fault == Fault::DeviceLost) return VK_ERROR_DEVICE_LOST;
    return fault == Fault::OutOfMemory ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

void Device::require(VkResult result, const char* command) {
    if (result == VK_SUCCESS) return;
    if (result == VK_ERROR_DEVICE_LOST && !isLost_.exchange(true) && options_.onLoss) options_.onLoss();
    throw plan::DeviceFailure("{} failed in {}: {}", physical_.info.name, command, describe(result));
}

}  // namespace sw::vulkan
