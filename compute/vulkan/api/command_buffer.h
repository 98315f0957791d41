#pragma once

#include "compute/vulkan/api/buffer.h"
#include "compute/vulkan/api/pipeline.h"

namespace sw::vulkan {

/// Recorded once, then run any number of times. It sees all that earlier runs wrote, and the host sees its copies.
class CommandBuffer {
public:
    explicit CommandBuffer(Device& device);

    void copy(const BufferRange& from, const BufferRange& to);
    /// Folds the workgroups into a grid, which may have a few more: shaders ignore those.
    void dispatch(const Pipeline& pipeline, VkDescriptorSet set, int64_t groupCount);
    /// Orders later dispatches after earlier ones.
    void barrier();
    void finishRecording();

    void run() const { device_->submitAndWait(handle_); }

private:
    void barrier(VkPipelineStageFlags before, VkAccessFlags written, VkPipelineStageFlags after, VkAccessFlags used);

    Device* device_;
    Owned<VkCommandPool> pool_;
    VkCommandBuffer handle_ = VK_NULL_HANDLE;
};

}  // namespace sw::vulkan
