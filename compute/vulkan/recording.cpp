#include "compute/vulkan/recording.h"

#include <algorithm>

#include "compute/vulkan/hazards.h"

namespace sw::vulkan {

Recording::Recording(Context& context, std::span<const Launch> launches, double workPerSubmission,
                     const Timestamps* timestamps)
    : context_(&context) {
    const Limits& limits = context.device.limits();
    // So that the first layers of a model run while the weights of the others are on their way.
    const int64_t mostConstantBytes = 4 * limits.stagingBytes;
    Hazards hazards;
    double work = 0;
    int64_t constantBytes = 0;
    for (uint32_t ended = 0; const Launch& launch : launches) {
        const double perGroup = launch.work / static_cast<double>(launch.groupCount);
        const auto most = static_cast<int64_t>(
            std::clamp(workPerSubmission / perGroup, 1.0, static_cast<double>(limits.groupsPerDispatch)));
        for (int64_t first = 0; first < launch.groupCount; first += most) {
            const int64_t count = std::min(most, launch.groupCount - first);
            const double own = perGroup * static_cast<double>(count);
            if (submissions_.empty() || work + own > workPerSubmission || constantBytes > mostConstantBytes) {
                submissions_.emplace_back(context.device);
                hazards = {};
                work = 0;
                constantBytes = 0;
            }
            Submission& submission = submissions_.back();
            for (const Arrival& constant : first == 0 ? std::span(launch.constants) : std::span<const Arrival>()) {
                submission.constants.push_back(constant);
                constantBytes += constant.tensor.byteCount();
            }
            if (timestamps && ended == 0 && first == 0) {
                timestamps->reset(submission.commands.handle());
                timestamps->take(submission.commands.handle(), 0);
            }
            if (hazards.needsBarrierBefore(launch.reads, launch.written)) submission.commands.barrier();
            submission.commands.dispatch(*launch.pipeline, launch.bindings, first, count);
            work += own;
        }
        if (timestamps) timestamps->take(submissions_.back().commands.handle(), ++ended);
    }
    for (Submission& submission : submissions_) submission.commands.finishRecording();
}

void Recording::run(const std::stop_token& stop) {
    try {
        for (size_t k = 0; k < submissions_.size(); ++k) {
            throwIfCancelled(stop);
            Submission& submission = submissions_[k];
            if (!submission.constants.empty()) context_->residents.fill(submission.constants, context_->staging);
            submission.constants.clear();
            submission.commands.submit();
            if (k > 0) submissions_[k - 1].commands.wait();
        }
        if (!submissions_.empty()) submissions_.back().commands.wait();
    } catch (...) {
        for (Submission& submission : submissions_) submission.commands.drain();
        throw;
    }
}

}  // namespace sw::vulkan
