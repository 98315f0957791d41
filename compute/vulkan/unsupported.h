#pragma once

#include "compute/plan/plan.h"
#include "compute/vulkan/api/options.h"

namespace sw::vulkan {

/// Why a device with these limits cannot run the step, if it cannot.
std::optional<std::string> whyUnsupported(const plan::Plan& plan, const plan::Step& step, const Limits& limits);

}  // namespace sw::vulkan
