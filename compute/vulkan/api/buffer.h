#pragma once

#include "compute/vulkan/api/device.h"

namespace sw::vulkan {

/// Some bytes of a buffer, in the form that descriptors take.
using BufferRange = VkDescriptorBufferInfo;

/// A buffer with an allocation of its own.
class Buffer {
public:
    enum class Place { Device, Host };

    Buffer(Device& device, int64_t byteCount, Place place);

    BufferRange range(VkDeviceSize offset, VkDeviceSize byteCount) const { return {buffer_.get(), offset, byteCount}; }
    /// Of a buffer on the host. It is coherent, so nothing needs flushing.
    std::byte* bytes() const { return static_cast<std::byte*>(mapped_); }

private:
    Owned<VkDeviceMemory> memory_;
    Owned<VkBuffer> buffer_;
    void* mapped_ = nullptr;
};

}  // namespace sw::vulkan
