#pragma once

#include "compute/vulkan/api/buffer.h"
#include "compute/vulkan/api/pipeline.h"

namespace sw::vulkan {

/// Recorded once, then run any number of times. It sees what was submitted to its queue before, and whatever has been
/// waited for. The host sees its copies.
class CommandBuffer {
public:
    CommandBuffer(Device& device, Queue queue);
    CommandBuffer(const CommandBuffer&) = delete;
    CommandBuffer& operator=(const CommandBuffer&) = delete;
    /// Waits, even after a failure, since what the work uses may be destroyed next.
    ~CommandBuffer();

    VkCommandBuffer handle() const { return handle_; }

    void copy(const BufferRange& from, const BufferRange& to);
    void dispatch(const Pipeline& pipeline, VkDescriptorSet set, uint32_t firstGroup, uint32_t groupCount);
    /// Orders later dispatches after earlier ones.
    void barrier();
    void finishRecording();

    void submit();
    /// Until it has run, if it was submitted.
    void wait();
    /// Likewise, but without throwing.
    void drain();

private:
    void barrier(VkPipelineStageFlags before, VkAccessFlags written, VkPipelineStageFlags after, VkAccessFlags used);

    Device* device_;
    Queue queue_;
    Owned<VkCommandPool> pool_;
    Owned<VkFence> fence_;
    bool isInFlight_ = false;
    VkCommandBuffer handle_ = VK_NULL_HANDLE;
};

}  // namespace sw::vulkan
