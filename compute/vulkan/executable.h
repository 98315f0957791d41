#pragma once

#include "compute/vulkan/context.h"

namespace sw::vulkan {

/// Allocates the plan's memory, uploads its constants and records its dispatches.
std::unique_ptr<plan::Executable> makeExecutable(std::shared_ptr<Context> context, const plan::Plan& plan);

}  // namespace sw::vulkan
