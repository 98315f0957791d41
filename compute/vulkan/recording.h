#pragma once

#include <deque>
#include <span>

#include "compute/vulkan/api/command_buffer.h"
#include "compute/vulkan/api/timestamps.h"
#include "compute/vulkan/context.h"
#include "compute/vulkan/placement.h"

namespace sw::vulkan {

/// A dispatch with its memory bound, and without its shader's text, which is large and mostly repeated.
struct Launch {
    std::shared_ptr<const Pipeline> pipeline;
    VkDescriptorSet bindings = VK_NULL_HANDLE;
    Region written;
    std::vector<Region> reads;
    /// The constants among those.
    std::vector<Arrival> constants;
    int64_t groupCount = 0;
    double work = 0;
};

/// Launches as submissions that each hold no more than some work. A longer launch is cut between its workgroups.
class Recording {
public:
    /// Any `timestamps` get a reading before the first launch and one after each.
    Recording(Context& context, std::span<const Launch> launches, double workPerSubmission,
              const Timestamps* timestamps = nullptr);

    /// Each submission is queued, and its constants are uploaded, while the one before it runs. Nothing is in flight
    /// once this returns or throws.
    void run(const std::stop_token& stop);

private:
    struct Submission {
        explicit Submission(Device& device) : commands(device, Queue::Compute) {}

        CommandBuffer commands;
        /// Until it has first run.
        std::vector<Arrival> constants;
    };

    Context* context_;
    std::deque<Submission> submissions_;
};

}  // namespace sw::vulkan
