#include "compute/vulkan/api/command_buffer.h"

#include <utility>

namespace sw::vulkan {

CommandBuffer::CommandBuffer(Device& device, Queue queue) : device_(&device), queue_(queue) {
    const Commands& vk = device.commands();
    const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    fence_ = device.create(vk.vkCreateFence, vk.vkDestroyFence, &fence);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = device.familyOf(queue)};
    pool_ = device.create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, &pool);
    const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool_.get(),
                                                 .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                 .commandBufferCount = 1};
    device.call(vk.vkAllocateCommandBuffers, device.handle(), &allocation, &handle_);
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    device.call(vk.vkBeginCommandBuffer, handle_, &begin);

    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_TRANSFER_BIT | (queue == Queue::Compute ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : 0);
    barrier(stages, VK_ACCESS_MEMORY_WRITE_BIT, stages, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

CommandBuffer::~CommandBuffer() {
    drain();
}

void CommandBuffer::submit() {
    wait();
    device_->call(device_->commands().vkResetFences, device_->handle(), 1U, &fence_.get());
    device_->submit(queue_, handle_, fence_.get());
    isInFlight_ = true;
}

void CommandBuffer::wait() {
    if (isInFlight_)
        device_->call(device_->commands().vkWaitForFences, device_->handle(), 1U, &fence_.get(), VK_TRUE, UINT64_MAX);
    isInFlight_ = false;
}

void CommandBuffer::drain() {
    if (std::exchange(isInFlight_, false))
        device_->commands().vkWaitForFences(device_->handle(), 1U, &fence_.get(), VK_TRUE, UINT64_MAX);
}

void CommandBuffer::copy(const BufferRange& from, const BufferRange& to) {
    const VkBufferCopy region{from.offset, to.offset, from.range};
    device_->call(device_->commands().vkCmdCopyBuffer, handle_, from.buffer, to.buffer, 1U, &region);
}

void CommandBuffer::dispatch(const Pipeline& pipeline, VkDescriptorSet set, uint32_t firstGroup, uint32_t groupCount) {
    const Commands& vk = device_->commands();
    constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    device_->call(vk.vkCmdBindPipeline, handle_, compute, pipeline.handle.get());
    device_->call(vk.vkCmdBindDescriptorSets, handle_, compute, pipeline.layout.get(), 0U, 1U, &set, 0U, nullptr);
    device_->call(vk.vkCmdPushConstants, handle_, pipeline.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0U,
                  sizeof firstGroup, &firstGroup);
    device_->call(vk.vkCmdDispatch, handle_, groupCount, 1U, 1U);
}

void CommandBuffer::barrier() {
    barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
}

void CommandBuffer::finishRecording() {
    barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
            VK_ACCESS_HOST_READ_BIT);
    device_->call(device_->commands().vkEndCommandBuffer, handle_);
}

void CommandBuffer::barrier(VkPipelineStageFlags before, VkAccessFlags written, VkPipelineStageFlags after,
                            VkAccessFlags used) {
    const VkMemoryBarrier memory{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = written, .dstAccessMask = used};
    device_->call(device_->commands().vkCmdPipelineBarrier, handle_, before, after, 0U, 1U, &memory, 0U, nullptr, 0U,
                  nullptr);
}

}  // namespace sw::vulkan
