#include "compute/vulkan/api/buffer.h"

namespace sw::vulkan {
namespace {

uint32_t chooseMemoryType(const PhysicalDevice& device, uint32_t allowedTypes, Buffer::Place place) {
    constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    constexpr VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    // Results are read back through host memory, which is slow unless it is cached.
    const std::vector<VkMemoryPropertyFlags> choices =
        place == Buffer::Place::Device ? std::vector{local}
                                       : std::vector{mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
    // Drivers list their types so that the first match is the plainest and fastest.
    for (const VkMemoryPropertyFlags wanted : choices)
        for (uint32_t type = 0; type < device.memory.memoryTypeCount; ++type)
            if ((allowedTypes >> type & 1) && (device.memory.memoryTypes[type].propertyFlags & wanted) == wanted)
                return type;
    throw plan::DeviceFailure("{} has no memory that suits a buffer", device.info.name);
}

}  // namespace

Buffer::Buffer(Device& device, int64_t byteCount, Place place) {
    const Commands& vk = device.commands();
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = static_cast<VkDeviceSize>(byteCount),
                            .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (place == Place::Device) info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    const std::array families{device.familyOf(Queue::Compute), device.familyOf(Queue::Transfer)};
    if (families[0] != families[1]) {
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = families.size();
        info.pQueueFamilyIndices = families.data();
    }
    buffer_ = device.create(vk.vkCreateBuffer, vk.vkDestroyBuffer, &info);

    VkMemoryRequirements needs;
    vk.vkGetBufferMemoryRequirements(device.handle(), buffer_.get(), &needs);
    const VkMemoryAllocateInfo allocation{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = chooseMemoryType(device.physical(), needs.memoryTypeBits, place)};
    memory_ = device.create(vk.vkAllocateMemory, vk.vkFreeMemory, &allocation);
    device.call(vk.vkBindBufferMemory, device.handle(), buffer_.get(), memory_.get(), 0U);
    if (place == Place::Host)
        device.call(vk.vkMapMemory, device.handle(), memory_.get(), 0U, VK_WHOLE_SIZE, 0U, &mapped_);
}

}  // namespace sw::vulkan
