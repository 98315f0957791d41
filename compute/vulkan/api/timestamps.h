#pragma once

#include "compute/vulkan/api/device.h"

namespace sw::vulkan {

/// Readings of the device's own clock. The host's would add the time to submit and to wake, which is longer than most
/// kernels take on a GPU.
class Timestamps {
public:
    Timestamps(Device& device, uint32_t count);

    /// These two record commands for the compute queue. A reading is taken once all earlier commands have ended.
    void reset(VkCommandBuffer commands) const;
    void take(VkCommandBuffer commands, uint32_t index) const;

    /// The milliseconds from each reading to the next, once all have been taken. Zeros on a device without a clock.
    std::vector<double> intervals() const;

private:
    Device* device_;
    uint32_t count_;
    Owned<VkQueryPool> pool_;
};

}  // namespace sw::vulkan
