#include "compute/vulkan/api/command_buffer.h"

#include "compute/vulkan/rounding.h"

namespace sw::vulkan {

CommandBuffer::CommandBuffer(Device& device) : device_(&device) {
    const Commands& vk = device.commands();
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = device.physical().queueFamily};
    pool_ = device.create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, &pool);
    const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool_.get(),
                                                 .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                 .commandBufferCount = 1};
    device.call(vk.vkAllocateCommandBuffers, device.handle(), &allocation, &handle_);
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    device.call(vk.vkBeginCommandBuffer, handle_, &begin);

    constexpr VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    barrier(stages, VK_ACCESS_MEMORY_WRITE_BIT, stages, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

void CommandBuffer::copy(const BufferRange& from, const BufferRange& to) {
    const VkBufferCopy region{from.offset, to.offset, from.range};
    device_->call(device_->commands().vkCmdCopyBuffer, handle_, from.buffer, to.buffer, 1U, &region);
}

void CommandBuffer::dispatch(const Pipeline& pipeline, VkDescriptorSet set, int64_t groupCount) {
    const Commands& vk = device_->commands();
    constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    device_->call(vk.vkCmdBindPipeline, handle_, compute, pipeline.handle.get());
    device_->call(vk.vkCmdBindDescriptorSets, handle_, compute, pipeline.layout.get(), 0U, 1U, &set, 0U, nullptr);
    const int64_t rows = divideUp(groupCount, device_->limits().groupsPerAxis);
    device_->call(vk.vkCmdDispatch, handle_, divideUp(groupCount, rows), rows, 1U);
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
