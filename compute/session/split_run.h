#pragma once

#include "compute/plan/backend.h"

namespace sw {

struct Fallback {
    Slot origin;
    std::string reason;
};

struct SplitRun {
    /// By buffer: the plan's constants, inputs and outputs, flat.
    std::vector<std::optional<Tensor>> buffers;
    std::vector<Fallback> fallbacks;
    /// By step, if they were timed.
    std::vector<double> milliseconds;
};

/// To time each step, it is run alone and twice.
enum class Timing { Off, EachStep };

/// Runs a plan on `device`, but for the steps that it cannot do or fails at, which run on `cpu`.
/// Without a device, all of it runs on `cpu`.
SplitRun runSplit(const plan::Plan& plan, const std::vector<Tensor>& inputs, plan::Backend* device, plan::Backend& cpu,
                  const std::stop_token& stop, Timing timing = Timing::Off);

}  // namespace sw
