#include "compute/vulkan/api/timestamps.h"

namespace sw::vulkan {

Timestamps::Timestamps(Device& device, uint32_t count) : device_(&device), count_(count) {
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    pool_ = device.create(device.commands().vkCreateQueryPool, device.commands().vkDestroyQueryPool, &info);
}

void Timestamps::reset(VkCommandBuffer commands) const {
    device_->call(device_->commands().vkCmdResetQueryPool, commands, pool_.get(), 0U, count_);
}

void Timestamps::take(VkCommandBuffer commands, uint32_t index) const {
    if (device_->physical().clock.bits == 0) return;
    device_->call(device_->commands().vkCmdWriteTimestamp, commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_.get(),
                  index);
}

std::vector<double> Timestamps::intervals() const {
    const auto [bits, nanosecondsPerTick] = device_->physical().clock;
    std::vector<double> milliseconds(count_ - 1);
    if (bits == 0) return milliseconds;
    std::vector<uint64_t> ticks(count_);
    device_->call(device_->commands().vkGetQueryPoolResults, device_->handle(), pool_.get(), 0U, count_,
                  ticks.size() * sizeof(uint64_t), ticks.data(), sizeof(uint64_t),
                  VkQueryResultFlags{VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT});
    for (size_t k = 0; k < milliseconds.size(); ++k) {
        const uint64_t elapsed = (ticks[k + 1] - ticks[k]) & UINT64_MAX >> (64 - bits);
        milliseconds[k] = static_cast<double>(elapsed) * nanosecondsPerTick / 1e6;
    }
    return milliseconds;
}

}  // namespace sw::vulkan
