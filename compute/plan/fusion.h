#pragma once

#include "core/primitives/program.h"

namespace sw::plan {

/// By value: whether it gets a buffer. The others are computed within the kernels that read them, which is chosen
/// wherever it repeats no real work.
std::vector<bool> chooseStoredValues(const prim::Program& program);

}  // namespace sw::plan
