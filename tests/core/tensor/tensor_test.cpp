#include <gtest/gtest.h>

#include <cmath>

#include "core/tensor/picture_axes.h"
#include "core/tensor/statistics.h"

namespace sw {
namespace {

TEST(Number, CastsTruncateSaturateAndWrap) {
    EXPECT_EQ(Number(-1.9).castTo(DType::Int8), -1);
    EXPECT_EQ(Number(1e30).castTo(DType::Int64), INT64_MAX);
    EXPECT_EQ(Number(NAN).castTo(DType::Int32), 0);
    EXPECT_EQ(Number(300).castTo(DType::UInt8), 44);
    EXPECT_EQ(Number(256).castTo(DType::Bool), 1);
    EXPECT_EQ(Number(2049).castTo(DType::Float16), 2048.0);
}

// From the formats' widths of exponent and fraction.
TEST(Number, NarrowFloatsRoundHalvesToEven) {
    EXPECT_EQ(Number(1 + 0x1p-8).castTo(DType::BFloat16), 1.0);
    EXPECT_EQ(Number(1 + 0x3p-8).castTo(DType::BFloat16), 1 + 0x1p-6);
    EXPECT_EQ(Number(17.0).castTo(DType::Float8E4M3FN), 16.0);
    EXPECT_EQ(Number(19.0).castTo(DType::Float8E4M3FN), 20.0);
    EXPECT_EQ(Number(0x3p-11).castTo(DType::Float8E4M3FN), 0x1p-9);
    EXPECT_EQ(Number(0x3p-11).castTo(DType::Float8E4M3FNUZ), 0x1p-9);
    EXPECT_EQ(Number(0x1p-10).castTo(DType::Float8E4M3FNUZ), 0x1p-10);
    EXPECT_EQ(Number(11.0).castTo(DType::Float8E5M2), 12.0);
    EXPECT_EQ(Number(0x1p-17).castTo(DType::Float8E5M2), 0.0);
    EXPECT_EQ(Number(0x1p-17).castTo(DType::Float8E5M2FNUZ), 0x1p-17);
    EXPECT_EQ(Number(9).castTo(DType::Int4), -7);
}

TEST(Number, PrintsTheFewestDigitsOfItsType) {
    EXPECT_EQ(toString(Number(0.1).castTo(DType::Float32), DType::Float32), "0.1");
    EXPECT_EQ(toString(Number(0.1).castTo(DType::Float16), DType::Float16), "0.1");
    EXPECT_EQ(toString(Number(int64_t{9007199254740993}), DType::Int64), "9007199254740993");
}

TEST(Statistics, SetNanAndInfinityApart) {
    const Statistics statistics = statisticsOf(Tensor::of(DType::Float32, {5}, {1, NAN, 5, -INFINITY, INFINITY}));
    EXPECT_EQ(std::tuple(statistics.minimum, statistics.maximum, statistics.mean, statistics.deviation),
              std::tuple(1, 5, 3, 2));
    EXPECT_EQ(std::tuple(statistics.nanCount, statistics.infinityCount), std::tuple(1, 2));
}

TEST(PictureAxes, ChannelsLastWinsATie) {
    EXPECT_EQ(pictureAxesOf({1, 3, 8, 3}), (PictureAxes{1, 2, 3}));
    EXPECT_EQ(pictureAxesOf({1, 3, 8, 8}), (PictureAxes{2, 3, 1}));
    EXPECT_EQ(pictureAxesOf({1, 3, Size::named("h"), Size::named("w")}), (PictureAxes{2, 3, 1}));
    EXPECT_EQ(pictureAxesOf({1, 8, 8, 8}), std::nullopt);
}

}  // namespace
}  // namespace sw
