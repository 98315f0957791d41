#pragma once

#include "core/primitives/program.h"

namespace sw::plan {

/// Replaces small values that depend on no input with constants.
void foldConstants(prim::Program& program);

}  // namespace sw::plan
