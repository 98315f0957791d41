#pragma once

#include "compute/cpu/task.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

/// Multiply-adds in a call to oneDNN beyond which it is cut up where possible, because a call cannot be stopped.
inline constexpr double longestCall = 4e9;

constexpr int64_t spanOf(const prim::Taps& taps) {
    return (taps.count - 1) * taps.dilation + 1;
}

/// The padding at the end of an axis that gives this result size exactly. It may be negative.
constexpr int64_t paddingAfter(const prim::Taps& taps, int64_t dataSize, int64_t resultSize, bool transposed) {
    const int64_t windows = transposed ? dataSize : resultSize;
    return (windows - 1) * taps.stride + spanOf(taps) - taps.before - (transposed ? resultSize : dataSize);
}

/// [N, C, spatial...] to [N, spatial..., C].
Dims channelsLast(Dims dims);

/// For a geometry that oneDNN accepts: no padding is negative at the start, or by a whole stride at the end.
/// The weights may have any strides, and are packed now if they are constant.
std::unique_ptr<Task> makeDnnlConvolution(const plan::Plan& plan, const plan::ConvKernel& kernel);

/// Whether a task keeps a packed copy of these weights. Only a plan's first constants do, or a large model would be
/// in memory twice.
bool staysPacked(const plan::Plan& plan, plan::BufferId weights);

}  // namespace sw::cpu
