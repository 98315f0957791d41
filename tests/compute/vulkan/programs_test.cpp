#include <gtest/gtest.h>

#include "compute/session/kernel_checks.h"
#include "compute/vulkan/api/device.h"
#include "compute/vulkan/kernels/dispatch.h"
#include "compute/vulkan/pieces.h"
#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"
#include "tests/support/random_programs.h"

namespace sw::vulkan {
namespace {

class VulkanPrograms : public testing::TestWithParam<size_t> {};

TEST_P(VulkanPrograms, MatchTheReference) {
    test::expectMatchesReference(sharedBackend(), test::programCases()[GetParam()], plan::Runs::Once,
                                 plan::Processor::Gpu);
}

INSTANTIATE_TEST_SUITE_P(All, VulkanPrograms, testing::Range<size_t>(0, test::programCases().size()),
                         [](const auto& row) { return test::programCases()[row.param].name; });

void expectConvMatches(const Dims& data, const Dims& weights, const prim::Conv& geometry, const Dims& result) {
    const Build build = [&](test::FedBuilder& b) {
        const prim::Ref x = noise(b, data);
        const prim::Ref w = noise(b, weights);
        return Refs{prim::conv(x, w, noise(b, {result[1]}), geometry, result)};
    };
    test::expectMatchesReference(sharedBackend(), {"conv", build});
}

TEST(VulkanProducts, TilesCoverGroupsAndThreeAxes) {
    expectConvMatches({2, 6, 5, 4, 6}, {18, 3, 2, 3, 2}, {{{2, 1, 2, 0}, {3, 1, 1, 1}, {2, 2, 1, 1}}, 2},
                      {2, 18, 3, 4, 4});
}

TEST(VulkanProducts, TilesCoverTransposition) {
    expectConvMatches({2, 6, 5, 4}, {6, 37, 3, 2}, {{{3, 2, 1, -1}, {2, 3, 2, 1}}, 2, true}, {2, 74, 13, 11});
}

TEST(VulkanProducts, AConvolutionMaySumMoreTermsThanALoopHasIterations) {
    expectConvMatches({1, 2600, 3, 3, 3}, {2, 2600, 3, 3, 3}, {{{3}, {3}, {3}}}, {1, 2, 1, 1, 1});
    expectConvMatches({1, 2600, 3, 3, 7}, {5, 2600, 3, 3, 3}, {{{3}, {3}, {3}}}, {1, 5, 1, 1, 5});
}

TEST(VulkanProducts, ATiledMatMulMaySumMoreTermsThanALoopHasIterations) {
    const Build build = [](test::FedBuilder& b) {
        return Refs{matmul(noise(b, {5, 70'001}), b.feed(Tensor::filled(DType::Float32, {70'001, 6}, 0.5)))};
    };
    test::expectMatchesReference(sharedBackend(), {"matmul", build});
}

TEST(VulkanProducts, BatchAxesBroadcastEitherWay) {
    const Build build = [](test::FedBuilder& b) {
        const prim::Ref left = noise(b, {3, 1, 2, 33, 17});
        return Refs{matmul(left, noise(b, {4, 2, 17, 35}))};
    };
    test::expectMatchesReference(sharedBackend(), {"matmul", build});
}

TEST(VulkanProducts, TheShapesThatAGpuWouldGetMatchTheReference) {
    // Short of invocations, it splits sums and shares out rows. With plenty, it takes the largest tiles.
    for (const int64_t busy : {1, 16384}) {
        const auto backend = makeBackend({.tighten = [=](Limits& limits) {
            limits.busyInvocations = busy;
            limits.hasIntegerDot &= busy > 1;
            limits.isGpu = busy > 1;
        }});
        for (const test::ProgramCase& each : test::layerCases())
            if (!each.name.ends_with("_and_int8") && !each.name.starts_with("products_of_uint8"))
                test::expectMatchesReference(*backend, each);
    }
}

TEST(VulkanProducts, TheChecksOfADeviceReachEveryTileOnADiscreteGpu) {
    Limits limits = Device({}).limits();
    limits.busyInvocations = 16384;
    limits.groupInvocations = 1024;
    limits.sharedBytes = 49152;
    std::string macros;
    for (const KernelCheck& check : kernelChecks()) {
        const plan::Plan plan = plan::makePlan(check.program, plan::Runs::Once, plan::Processor::Gpu).plan;
        const Piece piece = piecesOf(plan, plan.steps.back(), limits).front();
        const ShaderSource shader = dispatchesOf(piece.kernel, {piece.result, limits}).front().shader;
        if (shader.skeleton == "tiled_product.comp") macros += shader.macros;
    }
    for (const char* tile : {"TILE 32", "TILE 64", "TILE 128"}) EXPECT_NE(macros.find(tile), std::string::npos) << tile;
}

TEST(VulkanFusion, RandomChainsMatchTheReference) {
    for (unsigned seed = 0; seed < 100; ++seed)
        test::expectMatchesReference(sharedBackend(), test::randomProgram(seed));
}

TEST(VulkanFusion, ThePatchesThatAGpuWouldGetMatchTheReference) {
    const auto backend = makeBackend({.tighten = [](Limits& limits) {
        limits.busyInvocations = 1;
        limits.isGpu = true;
    }});
    for (unsigned seed = 100; seed < 160; ++seed) test::expectMatchesReference(*backend, test::randomProgram(seed));
}

}  // namespace
}  // namespace sw::vulkan
