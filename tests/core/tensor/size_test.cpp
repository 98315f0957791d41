#include <gtest/gtest.h>

#include "core/tensor/shape.h"

namespace sw {
namespace {

TEST(Size, EqualExpressionsHaveOneForm) {
    const Size h = Size::named("h");
    const Size w = Size::named("w");
    EXPECT_EQ((h + 1) * (w - 1) - h * w, w - h - 1);
    EXPECT_EQ(h - h, 0);
    EXPECT_EQ(floorDiv(h * 4 + 7, 2), h * 2 + 3);
    EXPECT_EQ(floorDiv(h * 2 + 1, 4), floorDiv(h, 2));
    EXPECT_EQ(ceilDiv(ceilDiv(h, 2), 2), floorDiv(h + 3, 4));
    EXPECT_EQ(floorDiv(h - 1, 2) + 1, ceilDiv(h, 2));
    EXPECT_EQ(floorDiv(-7, 2), -4);
}

TEST(Size, ReadsAsPeopleWriteIt) {
    const Size h = Size::named("h");
    EXPECT_EQ(toString(ceilDiv(h, 2)), "(h + 1)/2");
    EXPECT_EQ(toString(floorDiv(h, 2) * 3 - 1), "3*(h/2) - 1");
    EXPECT_EQ(toString(Shape{Size::named("batch size"), h + 2, Size::unknown(), 3}), "batch size×(h + 2)×?×3");
}

TEST(Size, DividesExactlyOrNotAtAll) {
    const Size n = Size::named("n");
    const Size t = Size::named("t");
    EXPECT_EQ(exactDiv(n * t * 64, n * 16), t * 4);
    EXPECT_EQ(exactDiv(n * (t + 1) * 6, (t + 1) * 2), n * 3);
    EXPECT_TRUE(exactDiv(n, t).isUnknown());
    EXPECT_TRUE(exactDiv(n, 0).isUnknown());
}

TEST(Size, GrowthIsBounded) {
    Size size = Size::named("a") + Size::named("b");
    for (int k = 0; k < 5; ++k) size = size * size;
    EXPECT_TRUE(size.isUnknown());
    EXPECT_FALSE(knownEqual(size, size));
    EXPECT_THROW(Size(INT64_MAX) + 1, SizeOverflow);
}

}  // namespace
}  // namespace sw
