#pragma once

#include "compute/plan/plan.h"
#include "compute/vulkan/api/options.h"

namespace sw::vulkan {

struct Region {
    int block = 0;
    int64_t offset = 0;
    int64_t byteCount = 0;
};

/// A plan's intermediates in as few blocks as the device allows. Each constant, input and output has a block of its
/// own, so that it can outlive the plan.
struct Placement {
    /// By buffer. One that no step touches has none.
    std::vector<std::optional<Region>> regions;
    std::vector<int64_t> blockBytes;
};

inline constexpr int64_t widestAccess = 16;

/// Shaders read and write up to `widestAccess` bytes at once, and read element 0 in place of one that a guard rules
/// out.
int64_t boundBytes(const plan::Buffer& buffer);

/// Each buffer must fit one allocation.
Placement placeBuffers(const plan::Plan& plan, const Limits& limits);

}  // namespace sw::vulkan
