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
                                                     VkDeviceSize capacity) {
    std::vector<std::vector<StagedPart<Byte>>> batches;
    VkDeviceSize used = capacity;
    for (const auto& [host, device] : transfers) {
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
    for (const auto& batch : inBatches(uploads, device_->limits().stagingBytes)) {
        CommandBuffer commands(*device_);
        for (const auto& piece : batch) {
            std::memcpy(buffer().bytes() + piece.stagedAt, piece.host, piece.device.range);
            commands.copy(buffer().range(piece.stagedAt, piece.device.range), piece.device);
        }
        commands.finishRecording();
        commands.run();
    }
}

void Staging::download(const std::vector<Download>& downloads) {
    for (const auto& batch : inBatches(downloads, device_->limits().stagingBytes)) {
        CommandBuffer commands(*device_);
        for (const auto& piece : batch) commands.copy(piece.device, buffer().range(piece.stagedAt, piece.device.range));
        commands.finishRecording();
        commands.run();
        for (const auto& piece : batch) std::memcpy(piece.host, buffer().bytes() + piece.stagedAt, piece.device.range);
    }
}

const Buffer& Staging::buffer() {
    if (!buffer_) buffer_.emplace(*device_, device_->limits().stagingBytes, Buffer::Place::Host);
    return *buffer_;
}

}  // namespace sw::vulkan
