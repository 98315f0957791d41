#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// Lets products read what was quantized, instead of the floats that it stands for. With both operands quantized, they
/// sum integers and scale the sums. On the CPU, a matrix product also takes quantized weights for float data.
void readQuantizedOperands(prim::Program& program, Processor processor);

}  // namespace sw::plan
