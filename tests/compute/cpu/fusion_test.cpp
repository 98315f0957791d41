#include "compute/reference/reference.h"
#include "tests/compute/cpu/each_target.h"
#include "tests/support/fed_builder.h"
#include "tests/support/random_programs.h"
#include "tests/support/tensors.h"

namespace sw::test {
namespace {

TEST(CpuBackend, FusedEqualsUnfusedEqualsTheReferenceOnEachTarget) {
    size_t stepsSaved = 0;
    for (unsigned seed = 0; seed < 400; ++seed) {
        std::optional<Tensor> want;
        for (const bool keepsEveryValue : {false, true}) {
            test::FedBuilder builder;
            const prim::Program program = builder.finish(randomProgram(seed, keepsEveryValue).build(builder));
            if (!want) want = runReference(program, builder.inputs()).at(0);
            const plan::Planned planned = plan::makePlan(program, seed % 2 == 0 ? plan::Runs::Once : plan::Runs::Many);
            stepsSaved += keepsEveryValue ? planned.plan.steps.size() : -planned.plan.steps.size();
            for (const std::string& target : cpu::vectorTargets()) {
                const Tensor got = runPlanned(*cpu::makeBackend(target), planned, builder.inputs(), 1).at(0);
                ASSERT_TRUE(isClose(got.reshaped(want->dims()), *want, 0, 0))
                    << "seed " << seed << " on " << target << (keepsEveryValue ? ", unfused" : "");
            }
        }
    }
    EXPECT_GT(stepsSaved, 400);
}

}  // namespace
}  // namespace sw::test
