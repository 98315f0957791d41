#pragma once

#include "compute/cpu/vector/kernels.h"
#include "compute/plan/backend.h"

namespace sw::cpu {

std::unique_ptr<plan::Executable> makeExecutable(const plan::Plan& plan, const VectorKernels& kernels);

}  // namespace sw::cpu
