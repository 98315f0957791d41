#include "compute/plan/planner.h"

#include <gmock/gmock.h>

#include "compute/plan/arena.h"
#include "compute/plan/scalar_program.h"
#include "compute/plan/work.h"
#include "tests/support/fed_builder.h"
#include "tests/support/programs.h"

namespace sw::plan {
namespace {

using prim::Ref;

Plan planOf(const std::function<Ref(test::FedBuilder&)>& build) {
    test::FedBuilder builder;
    return makePlan(builder.finish({build(builder)})).plan;
}

Ref zeros(test::FedBuilder& builder, const Dims& dims, DType dtype = DType::Float32) {
    return builder.input(dtype, dims);
}

const LoopKernel& onlyKernel(const Plan& plan) {
    EXPECT_EQ(plan.steps.size(), 1);
    return std::get<LoopKernel>(plan.steps.at(0).kernels.at(0));
}

TEST(Planner, AChainOfMapsIsOneKernelWithMergedAxes) {
    const Plan plan = planOf([](test::FedBuilder& b) {
        const Ref sum = zeros(b, {2, 5, 7, 3}) + zeros(b, {3});
        return select(less(sum, 0), sum * 0.5, sum);
    });
    EXPECT_EQ(onlyKernel(plan).dims, (Dims{70, 3}));
}

TEST(Planner, APadUnderViewsIsOneGuardedLoad) {
    const Plan plan = planOf([](test::FedBuilder& b) {
        return zeros(b, {5, 3}, DType::UInt8)
            .pad({1, 0}, {0, 0}, 9)
            .reshape({3, 2, 3})
            .transpose({1, 0, 2})
            .reshape({18});
    });
    ASSERT_EQ(onlyKernel(plan).program.size(), 1);
    EXPECT_EQ(onlyKernel(plan).program[0].load.guards.size(), 1);
}

TEST(Planner, MapsFuseIntoBothSidesOfAWindowThatDoesNotOverlap) {
    const Plan plan =
        planOf([](test::FedBuilder& b) { return (zeros(b, {8}) + 1).window(Reducer::Sum, {{2, 2}}, {4}) / 2; });
    EXPECT_EQ(onlyKernel(plan).reduction->dims, Dims{2});
}

TEST(Planner, WorkThatWouldRepeatIsStored) {
    EXPECT_EQ(
        planOf([](test::FedBuilder& b) { return (zeros(b, {8}) + 1).window(Reducer::Sum, {{3}}, {6}); }).steps.size(),
        2);
    EXPECT_EQ(planOf([](test::FedBuilder& b) { return zeros(b, {4, 8}) * (zeros(b, {8}) + 1); }).steps.size(), 2);
}

/// Of channels-last data, with 3 taps along its one spatial axis.
Ref convolved(test::FedBuilder& b, Ref data, int64_t filters, int64_t cells) {
    return prim::conv(data.transpose({0, 2, 1}), zeros(b, {filters, data.dims()[2], 3}), {}, {{{3}}},
                      {1, filters, cells})
        .transpose({0, 2, 1});
}

TEST(Planner, AConvolutionTakesInAPadTheMapsAfterItAndItsPlaceInAConcatenation) {
    const Plan plan = planOf([](test::FedBuilder& b) {
        const Ref padded = zeros(b, {1, 10, 4}).pad({0, 1, 0}, {0, 1, 0}, 0);
        return prim::concat(
            {maximum(convolved(b, padded, 6, 10) + zeros(b, {1, 10, 6}), 0), convolved(b, padded, 2, 10)}, 2);
    });
    ASSERT_EQ(plan.steps.size(), 1);
    const auto isConv = testing::VariantWith<ConvKernel>(testing::_);
    EXPECT_THAT(plan.steps[0].kernels, testing::ElementsAre(isConv, isConv));
    EXPECT_EQ(workOf(plan, plan.steps[0]).bytes, 4 * (40 + 72 + 24 + 60 + 80));
    EXPECT_EQ(workOf(plan, plan.steps[0]).operations, 2 * 10 * (72 + 24) + 2 * 60);
}

TEST(Planner, AShuffleOfChannelsKeepsThemLast) {
    const Plan plan = planOf([](test::FedBuilder& b) {
        const Ref planes = convolved(b, zeros(b, {1, 10, 4}), 6, 8).transpose({0, 2, 1});
        return convolved(
            b, planes.reshape({1, 2, 3, 8}).transpose({0, 2, 1, 3}).reshape({1, 6, 8}).transpose({0, 2, 1}), 5, 6);
    });
    EXPECT_EQ(plan.steps.size(), 3);
}

template <typename Wanted>
void expectEachResultIsOneKernel(std::string_view caseName) {
    test::FedBuilder builder;
    const auto found = std::ranges::find(test::layerCases(), caseName, &test::ProgramCase::name);
    const Plan plan = makePlan(builder.finish(found->build(builder))).plan;
    EXPECT_EQ(plan.steps.size(), plan.outputs.size());
    for (const Step& step : plan.steps) EXPECT_TRUE(std::holds_alternative<Wanted>(step.kernels.at(0))) << caseName;
}

TEST(Planner, SoftmaxEachNormalizationAndAttentionAreOneKernel) {
    expectEachResultIsOneKernel<RowKernel>("softmaxes");
    expectEachResultIsOneKernel<RowKernel>("normalizations");
    expectEachResultIsOneKernel<AttentionKernel>("attention");
}

TEST(Planner, AFewLongRowsAreSharedOutOverAGpu) {
    test::FedBuilder builder;
    const prim::Ref x = noise(builder, {32, 65'536});
    const prim::Program program = builder.finish({x - x.reduce(Reducer::Sum, {1})});
    EXPECT_EQ(makePlan(program, Runs::Once, Processor::Cpu).plan.steps.size(), 1);
    EXPECT_GT(makePlan(program, Runs::Once, Processor::Gpu).plan.steps.size(), 2);
}

TEST(Planner, OnlyAGpuSortsShortRowsByCounting) {
    test::FedBuilder builder;
    const prim::Program program = builder.finish({noise(builder, {3, 50}).sortOrder(1, true)});
    const auto sortsInSequence = [&](Processor processor) {
        return std::ranges::any_of(makePlan(program, Runs::Once, processor).plan.steps, [](const Step& step) {
            return std::holds_alternative<SequentialKernel>(step.kernels.front());
        });
    };
    EXPECT_TRUE(sortsInSequence(Processor::Cpu));
    EXPECT_FALSE(sortsInSequence(Processor::Gpu));
}

TEST(Planner, SmallConstantsFold) {
    const Plan plan = planOf([](test::FedBuilder& b) { return b.iota(DType::Int32, 4) * 2; });
    EXPECT_THAT(plan.steps, testing::IsEmpty());
    EXPECT_EQ(plan.buffers.back().constant, Tensor::of(DType::Int32, {4}, {0, 2, 4, 6}));
}

void expectWithinLimits(const Plan& plan, const ScalarProgram& program, const Dims& dims) {
    EXPECT_LE(program.size(), maxInstructions);
    for (const Instruction& instruction : program) {
        const Load& load = instruction.load;
        if (load.buffer == noBuffer || !load.guards.empty()) continue;
        const auto [least, greatest] = rangeOf(load.address, dims);
        EXPECT_GE(least, 0);
        EXPECT_LT(greatest, plan.buffers[load.buffer].count);
    }
}

void expectLiveBuffersApart(const Plan& plan) {
    const Arena arena = planArena(plan, 16);
    for (size_t reader = 0; reader < plan.steps.size(); ++reader) {
        for (BufferId read : buffersReadBy(plan.steps[reader])) {
            if (arena.offsets[read] == Arena::outside) continue;
            // Nothing written since may lie on it.
            for (size_t writer = reader; plan.steps[writer].result != read; --writer) {
                const BufferId written = plan.steps[writer].result;
                EXPECT_TRUE(arena.offsets[written] == Arena::outside ||
                            arena.offsets[written] >= arena.offsets[read] + plan.buffers[read].byteCount() ||
                            arena.offsets[read] >= arena.offsets[written] + plan.buffers[written].byteCount());
            }
        }
    }
}

TEST(Planner, EveryPlanKeepsTheLimitsThatBackendsRelyOn) {
    for (const test::ProgramCase& each : test::programCases()) {
        SCOPED_TRACE(each.name);
        test::FedBuilder builder;
        const Plan plan = makePlan(builder.finish(each.build(builder))).plan;
        expectLiveBuffersApart(plan);
        for (const Step& step : plan.steps) {
            for (const Kernel& kernel : step.kernels) {
                EXPECT_LE(buffersReadBy(kernel).size(), maxReadBuffers);
                const auto* loops = std::get_if<LoopKernel>(&kernel);
                if (!loops) continue;
                expectWithinLimits(plan, loops->program, loops->dims);
                if (!loops->reduction) continue;
                EXPECT_LE(elementCount(loops->reduction->dims), maxReduction);
                expectWithinLimits(plan, loops->reduction->term, joined(loops->dims, loops->reduction->dims));
            }
        }
    }
}

TEST(Arena, AChainNeedsTwoIntermediatesWhateverItsLength) {
    const Plan plan = planOf([](test::FedBuilder& b) {
        Ref x = zeros(b, {64});
        for (int k = 0; k < 20; ++k) x = x.window(Reducer::Max, {{3, 1, 1, 1}}, {64});
        return x;
    });
    EXPECT_EQ(planArena(plan, 64).byteCount, 2 * 64 * 4);
}

TEST(Arena, AChainOfAnySizesNeedsOnlyItsLargestNeighbours) {
    const Dims sizes{16, 32, 48, 160, 16, 176, 64, 128, 16};
    const Plan plan = planOf([&](test::FedBuilder& b) {
        Ref x = zeros(b, {1, 16});
        for (const int64_t size : sizes) x = matmul(x, zeros(b, {x.dims()[1], size}));
        return x;
    });
    EXPECT_EQ(planArena(plan, 64).byteCount, (176 + 64) * 4);
}

}  // namespace
}  // namespace sw::plan
