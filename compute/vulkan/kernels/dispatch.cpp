#include "compute/vulkan/kernels/dispatch.h"

#include <algorithm>
#include <bit>

#include "compute/plan/scalar_program.h"

namespace sw::vulkan {

std::vector<Dispatch> dispatchesOf(const plan::Kernel& kernel, const Target& target) {
    const auto lower = [&]<typename Kernel>(const Kernel& each) {
        if constexpr (std::is_same_v<Kernel, plan::SequentialKernel>)
            return std::vector<Dispatch>();
        else
            return dispatchesOf(each, target);
    };
    std::vector<Dispatch> dispatches = std::visit(lower, kernel);
    for (Dispatch& dispatch : dispatches) dispatch.shader.define("IS_GPU", target.limits.isGpu);
    return dispatches;
}

int threadShiftFor(int64_t rows, int64_t length, bool rowsAdjoin, const Limits& limits) {
    // Where rows adjoin, some neighbouring invocations are left to read across them.
    const int64_t most = rowsAdjoin ? groupSize / std::bit_ceil<uint64_t>(std::min<int64_t>(rows, 8)) : groupSize;
    const int64_t longestShare = rowsAdjoin ? 1024 : 16;
    const auto needsMore = [&](int64_t threads) {
        return length > threads * longestShare || (rows * threads < limits.busyInvocations && length >= 4 * threads);
    };
    int shift = 0;
    while (int64_t{1} << shift < most && needsMore(int64_t{1} << shift)) ++shift;
    return shift;
}

double workOf(const plan::ScalarProgram& program) {
    // A GPU does about this many multiply-adds while four bytes cross its memory.
    constexpr int access = 40;
    // The shaders' exact arithmetic takes several times the instructions of a processor's.
    constexpr int perCost = 8;
    const auto loads = std::ranges::count(program, plan::Instruction::Kind::Load, &plan::Instruction::kind);
    return static_cast<double>((loads + 1) * access + int64_t{plan::costOf(program)} * perCost);
}

}  // namespace sw::vulkan
