#include <gmock/gmock.h>

#include <thread>

#include "tests/compute/cpu/each_target.h"
#include "tests/support/fed_builder.h"
#include "tests/support/programs.h"

namespace sw::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Cpu, EachTarget, testing::ValuesIn(cpu::vectorTargets()),
                         [](const auto& each) { return each.param; });

TEST_P(EachTarget, MatchesTheReferenceOnTheSharedCases) {
    for (const ProgramCase& each : programCases()) {
        SCOPED_TRACE(each.name);
        expectMatchesReference(backend(), each);
    }
}

TEST(CpuBackend, TakesTheWidestTargetAndNamesIt) {
    EXPECT_THAT(cpu::makeBackend()->deviceName(), testing::HasSubstr(", " + cpu::vectorTargets().front() + ", "));
}

TEST(CpuBackend, RefusesAnUnknownTarget) {
    EXPECT_THROW(cpu::makeBackend("MMX"), Error);
}

Tensor hundredOf(float value) {
    return Tensor::filled(DType::Float32, {100}, value);
}

plan::Plan doublingPlan() {
    test::FedBuilder builder;
    return plan::makePlan(builder.finish({builder.feed(hundredOf(0)) * 2})).plan;
}

TEST(CpuBackend, LaterRunsLeaveTakenOutputsAlone) {
    const auto backend = cpu::makeBackend();
    const auto executable = backend->prepare(doublingPlan());
    executable->setInputs({hundredOf(1)});
    executable->run({});
    const std::vector<Tensor> first = executable->takeOutputs();
    executable->setInputs({hundredOf(5)});
    executable->run({});
    EXPECT_TRUE(executable->takeOutputs().at(0) == hundredOf(10));
    EXPECT_TRUE(first.at(0) == hundredOf(2));
}

TEST(CpuBackend, RunsAgainAfterBeingCancelled) {
    const auto backend = cpu::makeBackend();
    const auto executable = backend->prepare(doublingPlan());
    executable->setInputs({hundredOf(3)});
    std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(executable->run(stop.get_token()), Cancelled);
    executable->run({});
    EXPECT_TRUE(executable->takeOutputs().at(0) == hundredOf(6));
}

TEST(CpuBackend, StopsWithinAKernel) {
    // One kernel that would take days: it stores the same cell again and again.
    plan::LoopKernel endless{.dims = {int64_t{1} << 42, 64}, .store = {0, {0, 0}}};
    endless.program.push_back({.kind = plan::Instruction::Kind::Literal, .literal = 1});
    const plan::Plan plan{.buffers = {{DType::Float32, 1}}, .steps = {{0, {endless}}}, .outputs = {0}};

    const auto backend = cpu::makeBackend();
    const auto executable = backend->prepare(plan);
    std::stop_source stop;
    const std::jthread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        stop.request_stop();
    });
    EXPECT_THROW(executable->run(stop.get_token()), Cancelled);
}

}  // namespace
}  // namespace sw::test
