#pragma once

#include "compute/cpu/task.h"
#include "compute/cpu/vector/kernels.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

/// With any padding and result size.
std::unique_ptr<Task> makeConvTask(const plan::Plan& plan, const plan::ConvKernel& kernel,
                                   const VectorKernels& kernels);

}  // namespace sw::cpu
