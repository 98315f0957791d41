#include "compute/vulkan/memory_pool.h"

#include <algorithm>

#include "compute/plan/rounding.h"

namespace sw::vulkan {

Allocation MemoryPool::allocate(int64_t byteCount) {
    const int64_t length = roundUp(byteCount, device_->limits().offsetAlignment);
    const auto fits = [&](const auto& gap) { return gap.second >= length; };
    std::unique_lock lock(mutex_);
    auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& each) { return std::ranges::any_of(each.gaps, fits); });
    if (chunk == chunks_.end()) {
        addChunk(length);
        chunk = std::prev(chunks_.end());
    }
    const auto [start, gapLength] = *std::ranges::find_if(chunk->gaps, fits);
    chunk->gaps.erase(start);
    if (gapLength > length) chunk->gaps[start + length] = gapLength - length;
    lock.unlock();
    return {new BufferRange(chunk->buffer.range(start, byteCount)), [this, chunk, length](const BufferRange* range) {
                release(chunk, static_cast<int64_t>(range->offset), length);
                delete range;
            }};
}

bool MemoryPool::isHalfFull() {
    const std::scoped_lock lock(mutex_);
    int64_t held = 0;
    for (const Chunk& chunk : chunks_) held += chunk.byteCount;
    return held > bytesLeft();
}

int64_t MemoryPool::usualChunkBytes() const {
    const Limits& limits = device_->limits();
    return std::min({int64_t{64} << 20, limits.allocationBytes, limits.memoryBytes / 16});
}

int64_t MemoryPool::bytesLeft() const {
    int64_t left = device_->limits().memoryBytes;
    for (const Chunk& chunk : chunks_) left -= chunk.byteCount;
    return std::min(left, device_->budgetLeft().value_or(left));
}

void MemoryPool::addChunk(int64_t byteCount) {
    chunks_.remove_if([](const Chunk& chunk) { return chunk.isEmpty(); });
    const int64_t left = bytesLeft();
    if (byteCount > left)
        throw plan::DeviceFailure("the run needs {} more of device memory, and {} has {} left",
                                  describeBytes(static_cast<double>(byteCount)), device_->physical().info.name,
                                  describeBytes(static_cast<double>(left)));
    byteCount = std::clamp(usualChunkBytes(), byteCount, left);
    chunks_.push_back({Buffer(*device_, byteCount, Buffer::Place::Device), byteCount, {{0, byteCount}}});
}

void MemoryPool::release(Chunks::iterator chunk, int64_t start, int64_t length) {
    const std::scoped_lock lock(mutex_);
    auto gap = chunk->gaps.emplace(start, length).first;
    const auto joinNext = [&](auto first) {
        const auto next = std::next(first);
        if (next == chunk->gaps.end() || first->first + first->second != next->first) return;
        first->second += next->second;
        chunk->gaps.erase(next);
    };
    joinNext(gap);
    if (gap != chunk->gaps.begin()) joinNext(std::prev(gap));
    // One empty chunk of the usual size is kept for the next run.
    if (chunk->isEmpty() &&
        (chunk->byteCount > usualChunkBytes() || std::ranges::count_if(chunks_, &Chunk::isEmpty) > 1))
        chunks_.erase(chunk);
}

}  // namespace sw::vulkan
