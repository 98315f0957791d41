#include "compute/vulkan/api/descriptor_pool.h"

namespace sw::vulkan {

VkDescriptorSet DescriptorPool::bind(const Pipeline& pipeline, const std::vector<BufferRange>& ranges) {
    if (setsLeft_ == 0) grow();
    --setsLeft_;

    const Commands& vk = device_->commands();
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pools_.back().get(),
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &pipeline.setLayout.get()};
    VkDescriptorSet set = VK_NULL_HANDLE;
    device_->call(vk.vkAllocateDescriptorSets, device_->handle(), &info, &set);

    std::vector<VkWriteDescriptorSet> writes(ranges.size());
    for (uint32_t binding = 0; binding < ranges.size(); ++binding)
        writes[binding] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                           .dstSet = set,
                           .dstBinding = binding,
                           .descriptorCount = 1,
                           .descriptorType = descriptorTypeAt(binding),
                           .pBufferInfo = &ranges[binding]};
    vk.vkUpdateDescriptorSets(device_->handle(), writes.size(), writes.data(), 0U, nullptr);
    return set;
}

void DescriptorPool::grow() {
    constexpr uint32_t setCount = 256;
    const std::array<VkDescriptorPoolSize, 2> sizes{
        {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, setCount},
         {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, setCount * (plan::maxReadBuffers + 1)}}};
    const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = setCount,
                                          .poolSizeCount = sizes.size(),
                                          .pPoolSizes = sizes.data()};
    const Commands& vk = device_->commands();
    pools_.push_back(device_->create(vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool, &info));
    setsLeft_ = setCount;
}

}  // namespace sw::vulkan
