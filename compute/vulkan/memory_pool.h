#pragma once

#include <list>
#include <map>
#include <mutex>

#include "compute/vulkan/api/buffer.h"

namespace sw::vulkan {

/// Goes back to its pool with its last owner, which must be before the pool goes.
using Allocation = std::shared_ptr<const BufferRange>;

/// Hands out device memory from a few large buffers, since a driver allows few allocations and is slow to make them.
class MemoryPool {
public:
    explicit MemoryPool(Device& device) : device_(&device) {}

    /// Throws DeviceFailure rather than pass the device's memory or its budget: some drivers would page instead.
    Allocation allocate(int64_t byteCount);
    /// Whether half of what the process may have is taken.
    bool isHalfFull();

private:
    struct Chunk {
        Buffer buffer;
        int64_t byteCount = 0;
        /// Their lengths, by their starts.
        std::map<int64_t, int64_t> gaps;

        bool isEmpty() const { return !gaps.empty() && gaps.begin()->second == byteCount; }
    };
    using Chunks = std::list<Chunk>;

    int64_t usualChunkBytes() const;
    int64_t bytesLeft() const;
    void addChunk(int64_t byteCount);
    void release(Chunks::iterator chunk, int64_t start, int64_t length);

    Device* device_;
    std::mutex mutex_;
    Chunks chunks_;
};

}  // namespace sw::vulkan
