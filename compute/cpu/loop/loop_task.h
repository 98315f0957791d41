#pragma once

#include "compute/cpu/threads/task.h"
#include "compute/cpu/vector/kernels.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

std::unique_ptr<Task> makeLoopTask(const plan::LoopKernel& kernel, plan::BufferId result, const VectorKernels& kernels);

}  // namespace sw::cpu
