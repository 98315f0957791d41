#include <gmock/gmock.h>

#include "compute/vulkan/hazards.h"
#include "compute/vulkan/kernels/dispatch.h"
#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"

namespace sw::vulkan {
namespace {

Refs threeProductsInARow(test::FedBuilder& b) {
    const prim::Ref x = noise(b, {3, 3});
    return {matmul(matmul(matmul(x, x), x), x)};
}

Refs threeProductsSideBySide(test::FedBuilder& b) {
    const prim::Ref x = noise(b, {3, 3});
    const prim::Ref y = noise(b, {3, 3});
    return {matmul(x, x), matmul(x, y), matmul(y, y)};
}

TEST(VulkanRecording, NewLiteralsAndSizesCompileNothing) {
    CommandCounts counts;
    const auto backend = makeBackend(countingInto(counts));
    const auto scaled = [](int64_t rows, double factor) -> Build {
        return [=](test::FedBuilder& b) { return Refs{(noise(b, {rows, 5}) * factor).pad({1, 1}, {1, 2}, factor)}; };
    };
    test::expectMatchesReference(*backend, {"first", scaled(7, 0.5)});
    const int compiled = counts["vkCreateComputePipelines"];
    test::expectMatchesReference(*backend, {"second", scaled(90, -3)});
    EXPECT_GT(compiled, 0);
    EXPECT_EQ(counts["vkCreateComputePipelines"], compiled);
}

TEST(VulkanRecording, ARunIsOneSubmissionAndRecordsNothing) {
    CommandCounts counts;
    const auto backend = makeBackend(countingInto(counts));
    const Job job = jobOf(threeProductsInARow);
    const auto executable = backend->prepare(job.plan);
    EXPECT_EQ(counts["vkCmdDispatch"], 3);
    executable->setInputs(job.inputs);
    counts.clear();
    executable->run({});
    EXPECT_EQ(counts, (CommandCounts{{"vkResetFences", 1}, {"vkQueueSubmit", 1}, {"vkWaitForFences", 1}}));
}

TEST(VulkanRecording, OnlyDependentStepsHaveBarriersBetweenThem) {
    CommandCounts counts;
    const auto backend = makeBackend(countingInto(counts));
    const auto barriersOf = [&](const Build& build) {
        counts.clear();
        backend->prepare(jobOf(build).plan);
        return counts["vkCmdPipelineBarrier"];
    };
    EXPECT_EQ(barriersOf(threeProductsInARow) - barriersOf(threeProductsSideBySide), 2);
}

TEST(VulkanRecording, PartsOfAResultThatLieApartHaveNoBarrierBetweenThem) {
    CommandCounts counts;
    const auto backend = makeBackend(countingInto(counts));
    const auto barriersOf = [&](int axis) {
        counts.clear();
        backend->prepare(jobOf([&](test::FedBuilder& b) {
                             return Refs{prim::concat({noise(b, {8, 64}), noise(b, {8, 64})}, axis)};
                         }).plan);
        return counts["vkCmdPipelineBarrier"];
    };
    EXPECT_EQ(barriersOf(1) - barriersOf(0), 1);
}

TEST(VulkanRecording, ContiguousOperandsAreLoadedFourAtATime) {
    const auto shaderOf = [](int64_t channels) {
        const plan::Plan plan =
            jobOf([&](test::FedBuilder& b) { return Refs{noise(b, {2001, channels}) + noise(b, {channels})}; }).plan;
        const Limits limits{.loopIterations = 1000};
        const Dispatch dispatch =
            dispatchesOf(plan.steps.at(0).kernels.at(0), {plan.buffers[plan.outputs[0]], limits}).at(0);
        EXPECT_FALSE(dispatch.needsInt64);
        return dispatch.shader.generated;
    };
    using testing::HasSubstr;
    EXPECT_THAT(shaderOf(64), AllOf(HasSubstr("uvec4 read0by4"), HasSubstr("uvec4 read1by4"), Not(HasSubstr("by1"))));
    EXPECT_THAT(shaderOf(3), AllOf(HasSubstr("uvec4 read0by4"), HasSubstr("uint read1by1")));
}

TEST(VulkanRecording, ALongRunStopsBetweenSubmissionsAndCanBeRunAgain) {
    std::stop_source stop;
    bool isRunning = false;
    int submissions = 0;
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.workPerSubmission = 1; },
                                      .intercept =
                                          [&](std::string_view command) {
                                              if (isRunning && command == "vkQueueSubmit" && ++submissions == 1)
                                                  stop.request_stop();
                                              return Fault::None;
                                          }});
    const Job job = jobOf(threeProductsInARow);
    const auto executable = backend->prepare(job.plan);
    executable->setInputs(job.inputs);
    isRunning = true;
    EXPECT_THROW(executable->run(stop.get_token()), Cancelled);
    EXPECT_EQ(submissions, 1);
    executable->run({});
    EXPECT_TRUE(executable->takeOutputs() == runJob(sharedBackend(), job));
}

TEST(VulkanRecording, OneDispatchIsCutByItsWeightedWork) {
    CommandCounts counts;
    Options options = countingInto(counts);
    options.tighten = [](Limits& limits) { limits.workPerSubmission = 2e6; };
    const auto backend = makeBackend(options);
    const auto submissionsOf = [&](ScalarOp op) {
        const Job job = jobOf([&](test::FedBuilder& b) {
            const prim::Ref x = noise(b, {100'000});
            return Refs{prim::map(op, {x, x})};
        });
        const auto executable = backend->prepare(job.plan);
        executable->setInputs(job.inputs);
        counts.clear();
        executable->run({});
        const int submissions = counts["vkQueueSubmit"];
        EXPECT_TRUE(executable->takeOutputs() == runJob(sharedBackend(), job));
        return submissions;
    };
    EXPECT_GT(submissionsOf(ScalarOp::Add), 1);
    EXPECT_GT(submissionsOf(ScalarOp::Pow), 3 * submissionsOf(ScalarOp::Add));
}

TEST(VulkanRecording, LaterWeightsAreUploadedWhileEarlierLayersRun) {
    std::vector<std::string> events;
    const auto backend = makeBackend({.onTransfer = [&](int64_t) { events.emplace_back("transfer"); },
                                      .tighten = [](Limits& limits) { limits.stagingBytes = 1024; },
                                      .intercept =
                                          [&](std::string_view command) {
                                              if (command == "vkQueueSubmit" || command == "vkWaitForFences")
                                                  events.emplace_back(command);
                                              return Fault::None;
                                          }});
    const Job job = jobOf([](test::FedBuilder& b) {
        const auto weights = [&] { return b.constant(Tensor::filled(DType::Float32, {40, 40}, 1)); };
        return Refs{matmul(matmul(noise(b, {9, 40}), weights()), weights())};
    });
    const auto executable = backend->prepare(job.plan);
    executable->setInputs(job.inputs);
    events.clear();
    executable->run({});
    const auto second = std::find(events.begin() + 1, events.end(), "transfer");
    ASSERT_NE(second, events.end());
    EXPECT_EQ(second[-1], "vkQueueSubmit");
}

TEST(VulkanRecording, WeightsCrossOnceAndMakeRoomWhenNoPlanUsesThem) {
    int64_t moved = 0;
    const auto backend = makeBackend({.onTransfer = [&](int64_t bytes) { moved += bytes; },
                                      .tighten = [](Limits& limits) { limits.memoryBytes = 1'500'000; }});
    const auto bytesToUse = [&](const Tensor& weights) {
        moved = 0;
        runJob(*backend,
               jobOf([&](test::FedBuilder& b) { return Refs{matmul(noise(b, {1, 500}), b.constant(weights))}; }));
        return moved;
    };
    const Tensor first = Tensor::filled(DType::Float32, {500, 500}, 1);
    const Tensor second = Tensor::filled(DType::Float32, {500, 500}, 2);
    EXPECT_GT(bytesToUse(first), first.byteCount());
    EXPECT_LT(bytesToUse(first), 5000);
    EXPECT_GT(bytesToUse(second), second.byteCount());
    EXPECT_GT(bytesToUse(first), first.byteCount());
}

TEST(VulkanRecording, MoreDispatchesThanOneDescriptorPoolHolds) {
    const Build build = [](test::FedBuilder& b) {
        const prim::Ref swap = b.feed(Tensor::of(DType::Float32, {2, 2}, {0, 1, 1, 0}));
        prim::Ref x = noise(b, {2, 2});
        for (int k = 0; k < 601; ++k) x = matmul(x, swap);
        return Refs{x};
    };
    test::expectMatchesReference(sharedBackend(), {"long", build});
}

TEST(VulkanHazards, AnyOverlapWithAWriteNeedsABarrier) {
    const auto after = [](const std::vector<Region>& reads, const Region& write) {
        Hazards hazards;
        hazards.needsBarrierBefore({{0, 0, 60}, {0, 20, 10}, {0, 50, 50}}, {0, 200, 100});
        return hazards.needsBarrierBefore(reads, write);
    };
    EXPECT_FALSE(after({{0, 0, 200}, {0, 300, 4}}, {0, 100, 100}));
    EXPECT_FALSE(after({{1, 200, 100}}, {1, 0, 100}));
    EXPECT_TRUE(after({{0, 296, 8}}, {1, 0, 4}));
    EXPECT_TRUE(after({}, {0, 32, 4}));
    EXPECT_TRUE(after({}, {0, 196, 8}));
}

}  // namespace
}  // namespace sw::vulkan
