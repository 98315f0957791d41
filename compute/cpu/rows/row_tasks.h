#pragma once

#include "compute/cpu/threads/task.h"
#include "compute/cpu/vector/kernels.h"
#include "compute/plan/plan.h"

// Each thread takes a block of rows through all the passes, while it is in that thread's cache.
namespace sw::cpu {

std::unique_ptr<Task> makeRowTask(const plan::Plan& plan, const plan::RowKernel& kernel, const VectorKernels& kernels);
std::unique_ptr<Task> makeRowTask(const plan::Plan& plan, const plan::AttentionKernel& kernel,
                                  const VectorKernels& kernels);

}  // namespace sw::cpu
