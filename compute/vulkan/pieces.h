#pragma once

#include <map>

#include "compute/plan/plan.h"
#include "compute/vulkan/api/options.h"

namespace sw::vulkan {

/// The bytes of a buffer that are bound.
struct Binding {
    int64_t offset = 0;
    int64_t byteCount = 0;
};

/// A kernel whose addresses count from the start of its bindings.
struct Piece {
    plan::Kernel kernel;
    std::map<plan::BufferId, Binding> bindings;
    /// What is bound of the result, as a buffer of its own.
    plan::Buffer result;
};

/// A step's kernels, each with no more bound than it touches, and cut up where that is more than one binding holds.
/// Empty if a single element would need more.
std::vector<Piece> piecesOf(const plan::Plan& plan, const plan::Step& step, const Limits& limits);

}  // namespace sw::vulkan
