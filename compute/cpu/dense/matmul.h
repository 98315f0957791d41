#pragma once

#include "compute/cpu/task.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

std::unique_ptr<Task> makeMatMulTask(const plan::Plan& plan, plan::MatMulKernel kernel);

}  // namespace sw::cpu
