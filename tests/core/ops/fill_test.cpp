#include "core/ops/fill.h"

#include <gtest/gtest.h>

namespace sw {
namespace {

TEST(Fill, RampsSpanTheirRange) {
    EXPECT_EQ(makeFill({"ramp", 0, {{-1, 1}}}, DType::Float32, {5}),
              Tensor::of(DType::Float32, {5}, {-1, -0.5, 0, 0.5, 1}));
    EXPECT_EQ(makeFill({"ramp"}, DType::UInt8, {3}), Tensor::of(DType::UInt8, {3}, {0, 128, 255}));
    EXPECT_EQ(makeFill({"count"}, DType::Int32, {2, 2}), Tensor::of(DType::Int32, {2, 2}, {0, 1, 2, 3}));
}

TEST(Fill, NoiseIsThePublishedSplitMix64Sequence) {
    // Its first outputs from seed 0 begin e220a839 and 6e789e6a.
    EXPECT_EQ(makeFill({"noise", 0, {{0, 0x1p16}}}, DType::Int32, {2}),
              Tensor::of(DType::Int32, {2}, {0xe221, 0x6e79}));
}

TEST(Fill, TheTestCardIsOnePictureInEitherLayout) {
    const Tensor last = makeFill({"test_card"}, DType::Float32, {1, 20, 30, 3});
    const Tensor first = makeFill({"test_card"}, DType::Float32, {1, 3, 20, 30});
    for (int64_t i = 0; i < last.count(); ++i) ASSERT_EQ(last.at(i), first.at(i % 3 * 600 + i / 3));
}

}  // namespace
}  // namespace sw
