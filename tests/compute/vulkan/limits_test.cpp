#include <gmock/gmock.h>

#include "core/ops/functions.h"
#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"

namespace sw::vulkan {
namespace {

using testing::HasSubstr;

std::string whyUnsupported(const plan::Backend& backend, const Build& build) {
    const plan::Plan plan = jobOf(build).plan;
    for (const plan::Step& step : plan.steps)
        if (const auto reason = backend.whyUnsupported(plan, step)) return *reason;
    return "none";
}

Build doubling(int64_t count, DType dtype = DType::Float32) {
    return [=](test::FedBuilder& b) { return Refs{noise(b, {count}, dtype) * 2}; };
}

TEST(VulkanLimits, SeventyMillionBytesNeedMoreWorkgroupsThanOneDispatchHas) {
    Tensor bytes(DType::UInt8, {70'000'001});
    Tensor doubled(DType::UInt8, bytes.dims());
    uint8_t* from = bytes.elements<uint8_t>().data();
    uint8_t* to = doubled.elements<uint8_t>().data();
    for (int64_t i = 0, count = bytes.count(); i < count; ++i) {
        from[i] = i % 251;
        to[i] = 2 * from[i];
    }
    const Job job = jobOf([&](test::FedBuilder& b) { return Refs{b.feed(bytes) * 2}; });
    ASSERT_EQ(sharedBackend().whyUnsupported(job.plan, job.plan.steps.front()), std::nullopt);
    EXPECT_TRUE(runJob(sharedBackend(), job).front() == doubled);
}

TEST(VulkanLimits, ACrampedDeviceGivesTheSameResults) {
    CommandCounts counts;
    Options options = countingInto(counts);
    options.tighten = [](Limits& limits) {
        limits.allocationBytes = 40'000;
        limits.offsetAlignment = 256;
        limits.groupsPerDispatch = 9;
        limits.hasInt64 = false;
        limits.stagingBytes = 1001;
        limits.workPerSubmission = 20'000;
    };
    const Build build = [](test::FedBuilder& b) {
        prim::Ref x = noise(b, {71, 67});
        Refs results{prim::concat({x.cast(DType::Int8), noise(b, {71, 2}, DType::Int8)}, 1)};
        for (int k = 0; k < 4; ++k) {
            x = prim::map(ScalarOp::Floor, {matmul(x, noise(b, {67, 67})) / 32});
            results.push_back(x.reduce(Reducer::Max, {k % 2}).cast(DType::Float16));
        }
        return results;
    };
    test::expectMatchesReference(*makeBackend(options), {"cramped", build});
    EXPECT_GT(counts["vkAllocateMemory"], 4);
}

TEST(VulkanLimits, Int64IsUnsupportedOnlyWhereItOccurs) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.hasInt64 = false; }});
    EXPECT_THAT(whyUnsupported(*backend, doubling(9, DType::Int64)), HasSubstr("64-bit integers"));
    const Build inPassing = [](test::FedBuilder& b) {
        return Refs{(noise(b, {9}).cast(DType::Int64) * 3).cast(DType::Int32)};
    };
    EXPECT_THAT(whyUnsupported(*backend, inPassing), HasSubstr("64-bit integers"));
    test::expectMatchesReference(*backend, {"int32", doubling(9, DType::Int32)});
}

TEST(VulkanLimits, ATensorLargerThanABindingIsSplit) {
    CommandCounts counts;
    Options options = countingInto(counts);
    options.tighten = [](Limits& limits) { limits.bindingBytes = 1024; };
    const auto backend = makeBackend(options);
    test::expectMatchesReference(*backend, {"split", doubling(1024)});
    EXPECT_EQ(counts["vkCmdDispatch"], 4);
    const Build readsTooMuch = [](test::FedBuilder& b) { return Refs{noise(b, {257}).reduce(Reducer::Sum, {0})}; };
    EXPECT_THAT(whyUnsupported(*backend, readsTooMuch), HasSubstr("that the device can bind"));
}

TEST(VulkanLimits, EveryKindOfKernelSplits) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.bindingBytes = 4096; }});
    const Build loops = [](test::FedBuilder& b) {
        const prim::Ref bytes = noise(b, {3, 61, 59, 3}, DType::UInt8);
        return Refs{
            bytes.pad({0, 1, 0, 0}, {0, 0, 1, 0}, 7).reshape({3, 31, 2, 30, 2, 3}).transpose({2, 4, 0, 1, 3, 5}),
            noise(b, {67, 45}).transpose({1, 0}),
            noise(b, {2, 31, 9, 8}).window(Reducer::Max, {{}, {3, 2, 1, 1}, {3, 2, 1, 1}, {}}, {2, 16, 5, 8}),
            noise(b, {50, 103}).reduce(Reducer::Sum, {1})};
    };
    const Build products = [](test::FedBuilder& b) {
        const prim::Ref image = noise(b, {2, 31, 9, 8}).transpose({0, 3, 1, 2});
        const prim::Ref convolved =
            prim::conv(image, noise(b, {40, 8, 3, 3}), noise(b, {40}), {{{3, 2, 1, 1}, {3, 2, 1, 1}}}, {2, 40, 16, 5});
        return Refs{maximum(convolved.transpose({0, 2, 3, 1}) + noise(b, {2, 16, 5, 40}), 0),
                    prim::conv(image, noise(b, {8, 3, 3, 2}), {}, {{{3, 2, 2, 1}, {2, 2}}, 1, true}, {2, 3, 64, 18}),
                    matmul(noise(b, {3, 70, 33}), noise(b, {41, 33}).transpose({1, 0})) * noise(b, {3, 70, 41})};
    };
    test::expectMatchesReference(*backend, {"loops", loops});
    test::expectMatchesReference(*backend, {"products", products});
    const Build rows = [](test::FedBuilder& b) {
        const prim::Ref scores = matmul(noise(b, {3, 70, 16}), noise(b, {3, 16, 20})) / 64 + noise(b, {70, 20});
        return Refs{ops::softmaxOver(noise(b, {7, 11, 50}), {2}),
                    matmul(ops::softmaxOver(scores, {2}), noise(b, {3, 20, 24}))};
    };
    test::expectMatchesReference(*backend, {"rows", rows});
}

TEST(VulkanLimits, ATensorMustFitAnAllocation) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.allocationBytes = 1024; }});
    EXPECT_THAT(whyUnsupported(*backend, doubling(257)), HasSubstr("that the device can allocate"));
}

TEST(VulkanLimits, MoreWorkgroupsThanOneDispatchHasAreSeveral) {
    CommandCounts counts;
    Options options = countingInto(counts);
    options.tighten = [](Limits& limits) { limits.groupsPerDispatch = 3; };
    test::expectMatchesReference(*makeBackend(options), {"ten", doubling(9 * 128 + 1)});
    EXPECT_EQ(counts["vkCmdDispatch"], 4);
}

Build sumOfInputs(int count) {
    return [=](test::FedBuilder& b) {
        prim::Ref sum = noise(b, {5});
        for (int k = 1; k < count; ++k) sum = sum + noise(b, {5});
        return Refs{sum};
    };
}

TEST(VulkanLimits, TensorsMustFitTheDescriptors) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.storageBindings = 4; }});
    test::expectMatchesReference(*backend, {"fits", sumOfInputs(3)});
    EXPECT_THAT(whyUnsupported(*backend, sumOfInputs(4)), HasSubstr("5 tensors at once"));
}

TEST(VulkanLimits, ParametersMustFitTheirBinding) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.parameterBytes = 32; }});
    test::expectMatchesReference(*backend, {"fits", doubling(5)});
    EXPECT_THAT(whyUnsupported(*backend, sumOfInputs(4)), HasSubstr("sizes and strides"));
}

TEST(VulkanLimits, PositionsMustFit32Bits) {
    const Build build = [](test::FedBuilder& b) {
        return Refs{noise(b, {4}).window(Reducer::Sum, {{2, 1, int64_t{1} << 32, 0}}, {4})};
    };
    EXPECT_THAT(whyUnsupported(sharedBackend(), build), HasSubstr("32-bit indices"));
}

TEST(VulkanLimits, LoopsThatTheDriverWouldCutShortAreRefused) {
    const Build longSum = [](test::FedBuilder& b) { return Refs{matmul(noise(b, {1, 9000}), noise(b, {9000, 3}))}; };
    EXPECT_EQ(whyUnsupported(sharedBackend(), longSum), "none");
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.loopIterations = 50; }});
    EXPECT_THAT(whyUnsupported(*backend, longSum), HasSubstr("loop iterations"));
}

TEST(VulkanLimits, MoreThanTheDevicesMemoryIsAFailure) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) { limits.memoryBytes = 4096; }});
    EXPECT_THAT([&] { backend->prepare(jobOf(doubling(1000)).plan); },
                testing::ThrowsMessage<plan::DeviceFailure>(HasSubstr("of device memory")));
    test::expectMatchesReference(*backend, {"fits", doubling(400)});
}

}  // namespace
}  // namespace sw::vulkan
