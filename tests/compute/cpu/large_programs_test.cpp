#include "compute/reference/reference.h"
#include "core/primitives/products.h"
#include "tests/compute/cpu/each_target.h"
#include "tests/support/fed_builder.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

// Large enough for many tiles and several threads, and the first few for streaming stores. Odd sizes leave ragged
// tiles and cache lines that two threads share.
namespace sw::test {
namespace {

using prim::Ref;

Ref spaceToBatch(Ref image) {
    const Dims& dims = image.dims();
    const Ref padded = image.pad({0, 1, 0, 0}, {0, 0, 1, 0}, 7);
    return padded.reshape({dims[0], dims[1] / 2 + 1, 2, dims[2] / 2 + 1, 2, dims[3]}).transpose({2, 4, 0, 1, 3, 5});
}

/// Of 3 × 3 cells, along the two axes from `first`.
Ref pool(Ref image, Reducer reducer, int first, int64_t stride) {
    std::vector<prim::Taps> axes(image.rank());
    Dims dims = image.dims();
    for (const int axis : {first, first + 1}) {
        axes[axis] = {.count = 3, .stride = stride, .before = 1};
        dims[axis] = (dims[axis] + stride - 1) / stride;
    }
    return image.window(reducer, axes, dims);
}

Ref softmax(Ref x, int axis) {
    const Ref powers = prim::map(ScalarOp::Exp, {x - x.reduce(Reducer::Max, {axis})});
    return powers / powers.reduce(Reducer::Sum, {axis});
}

struct LargeProgram {
    const char* name;
    Ref (*build)(FedBuilder&);
};

const std::vector<LargeProgram> largePrograms{
    {"StreamedBias", [](FedBuilder& b) { return noise(b, {1, 839, 837, 3}) + noise(b, {3}); }},
    {"StreamedChain",
     [](FedBuilder& b) {
         const Ref x = noise(b, {16'411, 64}, DType::Int64);
         return maximum(x * x - noise(b, {64}, DType::Int64), x) + 1;
     }},
    {"StreamedTranspose", [](FedBuilder& b) { return noise(b, {1451, 1453}).transpose({1, 0}); }},
    {"StreamedBlocks", [](FedBuilder& b) { return spaceToBatch(noise(b, {1, 201, 179, 31}, DType::Int64)); }},
    {"BlocksOfBytes", [](FedBuilder& b) { return spaceToBatch(noise(b, {2, 201, 215, 3}, DType::UInt8)); }},
    {"TransposedBytes", [](FedBuilder& b) { return noise(b, {2, 203, 77}, DType::UInt8).transpose({0, 2, 1}); }},
    {"TransposedHalves", [](FedBuilder& b) { return noise(b, {50, 13, 77}, DType::Float16).transpose({0, 2, 1}); }},
    {"PlanesToPixels", [](FedBuilder& b) { return noise(b, {2, 3, 30'011}).transpose({0, 2, 1}); }},
    {"PixelsToPlanes", [](FedBuilder& b) { return noise(b, {2, 30'011, 5}).transpose({0, 2, 1}); }},
    {"BiasOfEachPlane", [](FedBuilder& b) { return noise(b, {3, 17, 4099}) * noise(b, {17, 1}); }},
    {"OuterProductOfHalves",
     [](FedBuilder& b) { return noise(b, {401, 1}, DType::Float16) * noise(b, {397}, DType::Float16); }},
    {"PoolOfFiveChannels", [](FedBuilder& b) { return pool(noise(b, {2, 67, 301, 5}), Reducer::Sum, 1, 1) / 9; }},
    {"PoolOfPlanes", [](FedBuilder& b) { return pool(noise(b, {2, 9, 113, 111}), Reducer::Max, 2, 2); }},
    {"PoolOfAChain",
     [](FedBuilder& b) { return pool(maximum(noise(b, {1, 61, 59, 40}) + noise(b, {40}), 0), Reducer::Sum, 1, 2); }},
    {"SoftmaxOfRows", [](FedBuilder& b) { return softmax(noise(b, {203, 1001}), 1); }},
    {"SoftmaxOfColumns", [](FedBuilder& b) { return softmax(noise(b, {1001, 203}), 0); }},
    {"AttentionInManyBlocksOfQueries",
     [](FedBuilder& b) {
         const Ref scores = prim::matmul(noise(b, {3, 431, 4}), noise(b, {3, 701, 4}).transpose({0, 2, 1})) / 16;
         return prim::matmul(softmax(scores, 2), noise(b, {3, 701, 5}));
     }},
    {"SumOfEachColour", [](FedBuilder& b) { return noise(b, {2, 65'537, 3}).reduce(Reducer::Sum, {1}); }},
    {"GatheredRows", [](FedBuilder& b) { return noise(b, {101, 389}).gather(0, noise(b, {1003}, DType::Int32)); }},
    {"JoinedChannels", [](FedBuilder& b) { return prim::concat({noise(b, {9001, 19}) * 2, noise(b, {9001, 1})}, 1); }},
};

class LargePrograms : public testing::TestWithParam<LargeProgram> {};

INSTANTIATE_TEST_SUITE_P(Cpu, LargePrograms, testing::ValuesIn(largePrograms),
                         [](const auto& each) { return each.param.name; });

TEST_P(LargePrograms, MatchTheReferenceOnEachTarget) {
    FedBuilder builder;
    const Ref result = GetParam().build(builder);
    const std::vector<Tensor> inputs = builder.inputs();
    const prim::Program program = builder.finish({result});
    const Tensor want = runReference(program, inputs).at(0);
    const plan::Plan plan = plan::makePlan(program).plan;
    for (const std::string& target : cpu::vectorTargets()) {
        const Tensor got = runOnce(*cpu::makeBackend(target), plan, inputs).reshaped(want.dims());
        if (got != want) {
            EXPECT_TRUE(isClose(got, want)) << target;
        }
    }
}

}  // namespace
}  // namespace sw::test
