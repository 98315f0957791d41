#pragma once

#include "core/primitives/program.h"

namespace sw::plan {

/// Rewrites some primitives that have no shader, so that they need not fall back to the CPU: short sorts, and depthwise
/// convolutions of bytes.
void rewriteForGpu(prim::Program& program);

}  // namespace sw::plan
