#include "tests/compute/vulkan/harness.h"

#include <cstdlib>

#include "tests/support/fed_builder.h"

namespace sw::vulkan {
namespace {

std::unique_ptr<plan::Backend> openedBackend;

/// Validates when the suite is run by hand too, and closes the device while the layers can still report leaks.
class VulkanEnvironment : public testing::Environment {
public:
    void SetUp() override { setenv("SHAPEWIRE_VULKAN_VALIDATE", "1", 1); }
    void TearDown() override { openedBackend.reset(); }
};

[[maybe_unused]] const testing::Environment* const environment = AddGlobalTestEnvironment(new VulkanEnvironment);

}  // namespace

plan::Backend& sharedBackend() {
    if (!openedBackend) openedBackend = makeBackend();
    return *openedBackend;
}

Job jobOf(const Build& build) {
    test::FedBuilder builder;
    const prim::Program program = builder.finish(build(builder));
    return {plan::makePlan(program).plan, builder.inputs()};
}

std::vector<Tensor> runJob(plan::Backend& backend, const Job& job) {
    const auto executable = backend.prepare(job.plan);
    executable->setInputs(job.inputs);
    executable->run({});
    return executable->takeOutputs();
}

Options countingInto(CommandCounts& counts) {
    return {.intercept = [&counts](std::string_view command) {
        ++counts[std::string(command)];
        return Fault::None;
    }};
}

}  // namespace sw::vulkan
