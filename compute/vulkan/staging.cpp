#include "compute/vulkan/staging.h"

#include <cstring>

#include "compute/vulkan/api/command_buffer.h"

namespace sw::vulkan {
namespace {

template <typename Byte>
struct StagedPart : Transfer<Byte> {
    VkDeviceSize stagedAt = 0;
};

/// Each batch fits the staging buffer.
template <typename Byte>
std::vector<std::vector<StagedPart<Byte>>> inBatches(const std::vector<Transfer<Byte>>& transfers,
                                                     const Device& target) {
    const VkDeviceSize capacity = target.limits().stagingBytes;
    std::vector<std::vector<StagedPart<Byte>>> batches;
    VkDeviceSize used = capacity;
    for (const auto& [host, device] : transfers) {
        if (target.options().onTransfer) target.options().onTransfer(static_cast<int64_t>(device.range));
        for (VkDeviceSize done = 0; done < device.range;) {
            if (used == capacity) {
                batches.emplace_back();
                used = 0;
            }
            const VkDeviceSize length = std::min(device.range - done, capacity - used);
            batches.back().push_back({{host + done, {device.buffer, device.offset + done, length}}, used});
            used += length;
            done += length;
        }
    }
    return batches;
}

}  // namespace

void Staging::upload(const std::vector<Upload>& uploads) {
    const std::scoped_lock lock(mutex_);
    std::array<std::optional<CommandBuffer>, 2> copies;
    for (size_t k = 0; const auto& batch : inBatches(uploads, *device_)) {
        std::optional<CommandBuffer>& commands = copies[k % 2];
        const Buffer& buffer = bufferFor(k++);
        if (commands) commands->wait();
        commands.emplace(*device_, Queue::Transfer);
        for (const auto& piece : batch) {
            std::memcpy(buffer.bytes() + piece.stagedAt, piece.host, piece.device.range);
            commands->copy(buffer.range(piece.stagedAt, piece.device.range), piece.device);
        }
        commands->finishRecording();
        commands->submit();
    }
    for (std::optional<CommandBuffer>& commands : copies)
        if (commands) commands->wait();
}

void Staging::download(const std::vector<Download>& downloads) {
    const std::scoped_lock lock(mutex_);
    const auto batches = inBatches(downloads, *device_);
    std::array<std::optional<CommandBuffer>, 2> copies;
    for (size_t k = 0; k <= batches.size(); ++k) {
        if (k < batches.size()) {
            CommandBuffer& commands = copies[k % 2].emplace(*device_, Queue::Transfer);
            for (const auto& piece : batches[k])
                commands.copy(piece.device, bufferFor(k).range(piece.stagedAt, piece.device.range));
            commands.finishRecording();
            commands.submit();
        }
        if (k == 0) continue;
        copies[(k - 1) % 2]->wait();
        for (const auto& piece : batches[k - 1])
            std::memcpy(piece.host, bufferFor(k - 1).bytes() + piece.stagedAt, piece.device.range);
    }
}

const Buffer& Staging::bufferFor(size_t batch) {
    std::optional<Buffer>& buffer = buffers_[batch % 2];
    if (!buffer) buffer.emplace(*device_, device_->limits().stagingBytes, Buffer::Place::Host);
    return *buffer;
}

}  // namespace sw::vulkan
