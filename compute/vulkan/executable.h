#pragma once

#include "compute/vulkan/context.h"

namespace sw::vulkan {

struct RunSettings {
    /// As `plan::Backend::keepValues`.
    bool keepsValues = false;
    /// If empty, the context decides.
    std::optional<double> workPerSubmission;
};

/// Allocates the plan's memory and records its dispatches. Its constants are uploaded during the first run.
std::unique_ptr<plan::Executable> makeExecutable(std::shared_ptr<Context> context, const plan::Plan& plan,
                                                 const RunSettings& settings);

}  // namespace sw::vulkan
