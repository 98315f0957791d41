#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

struct Planned {
    /// Its inputs are the program's, in order.
    Plan plan;
    /// For each output of the program, the buffer that holds it in row-major order: an output of the plan, an input
    /// or a constant.
    std::vector<BufferId> results;
};

/// Folds small constants, fuses maps and views into each other, into windows and along rows, and splits long
/// reductions.
Planned makePlan(prim::Program program, Runs runs = Runs::Once, Processor processor = Processor::Cpu);

}  // namespace sw::plan
