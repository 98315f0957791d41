#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// The memory that a run on the CPU holds at once.
struct Footprint {
    /// Inputs, constants, outputs and the arena.
    double bytes = 0;
    /// The step with the largest result, if there are steps.
    const Step* largest = nullptr;
};

Footprint footprintOf(const Plan& plan);

}  // namespace sw::plan
