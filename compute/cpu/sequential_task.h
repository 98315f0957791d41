#pragma once

#include <memory>

#include "compute/cpu/threads/task.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

std::unique_ptr<Task> makeSequentialTask(const plan::Plan& plan, const plan::SequentialKernel& kernel,
                                         plan::BufferId result);

}  // namespace sw::cpu
