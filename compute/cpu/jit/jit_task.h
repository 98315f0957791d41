#pragma once

#include "compute/cpu/threads/task.h"
#include "compute/cpu/vector/kernels.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

/// Null unless the kernel suits the JIT: it has a small window at most, and rows of some length.
std::unique_ptr<Task> makeJitTask(const plan::Plan& plan, plan::LoopKernel kernel, plan::BufferId result,
                                  const VectorKernels& kernels);

}  // namespace sw::cpu
