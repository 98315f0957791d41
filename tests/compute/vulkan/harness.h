#pragma once

#include <map>

#include "compute/plan/planner.h"
#include "compute/vulkan/vulkan_backend.h"
#include "tests/support/fed_builder.h"
#include "tests/support/programs.h"

namespace sw::vulkan {

using Build = decltype(test::ProgramCase::build);
using Refs = std::vector<prim::Ref>;

/// The device as it is, opened once for all tests.
plan::Backend& sharedBackend();

struct Job {
    plan::Plan plan;
    std::vector<Tensor> inputs;
};

Job jobOf(const Build& build);

/// The outputs of the plan.
std::vector<Tensor> runJob(plan::Backend& backend, const Job& job);

/// How often a backend has used each Vulkan command.
using CommandCounts = std::map<std::string, int>;
Options countingInto(CommandCounts& counts);

}  // namespace sw::vulkan
