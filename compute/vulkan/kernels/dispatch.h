#pragma once

#include "compute/plan/plan.h"
#include "compute/vulkan/api/options.h"
#include "compute/vulkan/glsl/compiler.h"
#include "compute/vulkan/kernels/parameters.h"

namespace sw::vulkan {

/// The most invocations that Vulkan promises a workgroup on every device.
inline constexpr int64_t groupSize = 128;

/// Stands for memory that the dispatches of one kernel hand on to each other.
inline constexpr plan::BufferId scratchBuffer = -2;

/// One run of one shader, described without a device. It binds its parameters, what it writes, then `reads`.
struct Dispatch {
    static constexpr int firstReadBinding = 2;

    ShaderSource shader;
    Parameters parameters;
    std::vector<plan::BufferId> reads;
    /// Unless this is 0, it writes the scratch memory and not the step's result.
    int64_t scratchBytes = 0;
    int64_t groupCount = 0;

    bool needsInt64 = false;
    bool needsFullSubgroups = false;
    /// The greatest magnitude of a position that the shader compares or yields. Addresses may wrap, so do not count.
    double largestIndex = 0;
    /// At most, in one invocation.
    int64_t loopIterations = 0;
    /// Roughly how many multiply-adds of a matrix product take as long.
    double work = 0;

    uint32_t bindingCount() const { return firstReadBinding + reads.size(); }
};

/// What a kernel's dispatches are made for.
struct Target {
    /// What is bound of the step's result.
    plan::Buffer result;
    const Limits& limits;
};

/// In the order in which they must run.
std::vector<Dispatch> dispatchesOf(const plan::Kernel& kernel, const Target& target);

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const Target& target);
std::vector<Dispatch> dispatchesOf(const plan::RowKernel& kernel, const Target& target);
std::vector<Dispatch> dispatchesOf(const plan::ConvKernel& kernel, const Target& target);
std::vector<Dispatch> dispatchesOf(const plan::MatMulKernel& kernel, const Target& target);
std::vector<Dispatch> dispatchesOf(const plan::AttentionKernel& kernel, const Target& target);

/// How many invocations share each of some rows, as a power of two, for row_threads.glsl.
int threadShiftFor(int64_t rows, int64_t length, bool rowsAdjoin, const Limits& limits);

/// Of one evaluation, with its store, as `Dispatch::work`.
double workOf(const plan::ScalarProgram& program);

}  // namespace sw::vulkan
