#pragma once

#include "compute/vulkan/kernels/dispatch.h"
#include "compute/vulkan/kernels/lanes.h"

namespace sw::vulkan {

/// The lanes with which the kernel loads least, among those that leave the device enough invocations.
Lanes chooseLanes(const plan::LoopKernel& kernel, const Target& target);

/// At most, in one invocation.
int64_t loopIterationsOf(const plan::LoopKernel& kernel, const Lanes& lanes);

}  // namespace sw::vulkan
