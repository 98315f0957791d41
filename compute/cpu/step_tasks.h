#pragma once

#include "compute/cpu/dense/panels.h"

namespace sw::cpu {

Tasks makeTasks(const plan::Plan& plan, const plan::Step& step, const VectorKernels& kernels, PackedWeights& packed);

}  // namespace sw::cpu
