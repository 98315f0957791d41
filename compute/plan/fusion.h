#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// By value: whether it gets a buffer. The others are computed within the kernels that read them, which is chosen
/// wherever it repeats no real work.
std::vector<bool> chooseStoredValues(const prim::Program& program, Runs runs);

/// About how many windows read each cell, where `dims` are the result's.
double overlapOf(const prim::Window& window, const Dims& dims);

/// By value.
std::vector<bool> dependsOnInput(const prim::Program& program);

}  // namespace sw::plan
