#pragma once

#include "compute/plan/plan.h"
#include "compute/vulkan/glsl/compiler.h"
#include "compute/vulkan/kernels/parameters.h"

namespace sw::vulkan {

/// Mesa's software driver silently ends an invocation's loops after 65,535 iterations in all. It counts the test that
/// leaves a loop as one.
inline constexpr int64_t maxLoopIterations = 60'000;

/// One run of one shader, described without a device. It binds its parameters, the step's result, then `reads`.
struct Dispatch {
    static constexpr int firstReadBinding = 2;

    ShaderSource shader;
    Parameters parameters;
    std::vector<plan::BufferId> reads;
    int64_t groupCount = 0;

    bool needsInt64 = false;
    /// The greatest magnitude of a position that the shader compares or yields. Addresses may wrap, so do not count.
    double largestIndex = 0;
    /// At most, in one invocation.
    int64_t loopIterations = 0;
    /// Roughly, in scalar operations.
    double work = 0;

    uint32_t bindingCount() const { return firstReadBinding + reads.size(); }
};

/// In the order in which they must run.
std::vector<Dispatch> dispatchesOf(const plan::Kernel& kernel, const plan::Buffer& result);

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const plan::Buffer& result);
std::vector<Dispatch> dispatchesOf(const plan::ConvKernel& kernel);
std::vector<Dispatch> dispatchesOf(const plan::MatMulKernel& kernel);

}  // namespace sw::vulkan
