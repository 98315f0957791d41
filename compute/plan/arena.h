#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// Places for a plan's intermediates: the results of its steps that are not outputs.
struct Arena {
    static constexpr int64_t outside = -1;

    /// In bytes, by buffer; `outside` for constants, inputs and outputs.
    std::vector<int64_t> offsets;
    int64_t byteCount = 0;
};

/// Buffers overlap only if one is last read before the step that writes the other.
Arena planArena(const Plan& plan, int64_t alignment);

}  // namespace sw::plan
