#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"

// Far tighter than the shared cases: the shaders' own arithmetic against `applyScalar`, over the whole range.
namespace sw::vulkan {
namespace {

using enum ScalarOp;
using Floats = std::vector<float>;

Tensor tensorOf(const Floats& values) {
    Tensor tensor(DType::Float32, {std::ssize(values)});
    std::ranges::copy(values, tensor.elements<float>().begin());
    return tensor;
}

/// A third each of any bits, everyday magnitudes, and small whole numbers and halves.
Floats sampleFloats(unsigned seed) {
    std::mt19937 random(seed);
    Floats values;
    for (int k = 0; k < 20'000; ++k) {
        values.push_back(std::bit_cast<float>(static_cast<uint32_t>(random())));
        const auto fraction = static_cast<float>(static_cast<int32_t>(random()));
        values.push_back(std::ldexp(fraction, static_cast<int>(random() % 12) - 35));
        values.push_back(static_cast<float>(static_cast<int>(random() % 81) - 40) / 2);
    }
    return values;
}

Tensor applyOnDevice(ScalarOp op, const Floats& a, const Floats& b) {
    const Job job = jobOf([&](test::FedBuilder& builder) {
        Refs operands{builder.feed(tensorOf(a))};
        if (arityOf(op) == 2) operands.push_back(builder.feed(tensorOf(b)));
        return Refs{prim::map(op, operands)};
    });
    return runJob(sharedBackend(), job).front();
}

/// How many floats lie between the two, counting one end. Zeros of opposite sign are one apart.
int64_t floatsApart(float x, float y) {
    if (std::isnan(x) || std::isnan(y)) return std::isnan(x) == std::isnan(y) ? 0 : INT32_MAX;
    const auto order = [](float value) {
        const int64_t magnitude = std::bit_cast<uint32_t>(std::abs(value));
        return std::signbit(value) ? -1 - magnitude : magnitude;
    };
    return std::abs(order(x) - order(y));
}

/// The rule of docs/vulkan.md: a device may take a subnormal operand, or give a subnormal result, as zero.
bool isFlushed(float got, int64_t lastPlaces, ScalarOp op, float a, float b) {
    const auto flushed = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; };
    for (const float first : {a, flushed(a)}) {
        for (const float second : {b, flushed(b)}) {
            const auto want = applyScalar(op, DType::Float32, DType::Float32, first, second).as<float>();
            if (floatsApart(got, want) <= lastPlaces || (got == 0 && flushed(want) == 0)) return true;
        }
    }
    return false;
}

void expectWithin(int64_t lastPlaces, ScalarOp op, const Floats& a, const Floats& b, bool mayFlush = false) {
    const Tensor got = applyOnDevice(op, a, b);
    for (size_t i = 0; i < a.size(); ++i) {
        const auto want = applyScalar(op, DType::Float32, got.dtype(), a[i], b[i]).as<float>();
        const auto value = got.at(i).as<float>();
        ASSERT_TRUE(floatsApart(value, want) <= lastPlaces ||
                    (mayFlush && isFlushed(value, lastPlaces, op, a[i], b[i])))
            << fmt::format("{}({}, {}) is {}, not {}", toString(op), a[i], b[i], value, want);
    }
}

/// Subnormals and the least normal numbers, of either sign.
Floats tinyFloats(unsigned seed) {
    std::mt19937 random(seed);
    Floats values(60'000);
    for (float& value : values) value = std::bit_cast<float>(static_cast<uint32_t>(random()) & 0x81ffffffU);
    return values;
}

void expectOverTheWholeRange(int64_t lastPlaces, ScalarOp op, bool mayFlush) {
    for (const Floats& a : {sampleFloats(1), tinyFloats(2)})
        for (const Floats& b : {sampleFloats(3), tinyFloats(4)}) expectWithin(lastPlaces, op, a, b, mayFlush);
}

TEST(VulkanFloats, ExactOperationsMatchBitForBit) {
    for (ScalarOp op :
         {Div, Mod, FloorMod, Min, Max, Equal, Less, LessEqual, Abs, Floor, Ceil, RoundEven, RoundAway, Sqrt})
        expectOverTheWholeRange(0, op, false);
}

TEST(VulkanFloats, SumsAndProductsMatchBitForBitButForSubnormals) {
    for (ScalarOp op : {Add, Sub, Mul}) expectOverTheWholeRange(0, op, true);
}

TEST(VulkanFloats, ARemainderSurvivesASubnormalOnTheWay) {
    expectWithin(0, FloorMod, {-6.3625e34F}, {2.8793e-38F});
}

TEST(VulkanFloats, TheOthersAreWithinThreeUnitsInTheLastPlaceButForSubnormals) {
    for (ScalarOp op : {Pow, Exp, Log, Sin, Cos, Atan, Tanh, Erf}) expectOverTheWholeRange(3, op, true);
}

TEST(VulkanFloats, WholePowersThatFitAreExact) {
    Floats bases;
    Floats exponents;
    for (int base = -300; base <= 300; ++base) {
        for (int exponent = 0; exponent <= 24 && std::pow(std::abs(base), exponent) <= 0x1p24; ++exponent) {
            bases.push_back(base);
            exponents.push_back(exponent);
        }
    }
    expectWithin(0, Pow, bases, exponents);
}

TEST(VulkanFloats, QuotientsBesideATieFallOnTheRightSide) {
    Floats dividends;
    Floats scales;
    for (float scale : {0.1F, 0.3F, 1.0F / 255, 0.007F}) {
        for (int level = -128; level < 256; ++level) {
            const float tie = (level + 0.5F) * scale;
            dividends.insert(dividends.end(), {std::nextafter(tie, -INFINITY), tie, std::nextafter(tie, INFINITY)});
        }
        scales.resize(dividends.size(), scale);
    }
    expectWithin(0, Div, dividends, scales);
}

TEST(VulkanFloats, StepsAreNeitherFusedNorSimplified) {
    const Floats values{1 + 0x1p-12F, 3e7F, INFINITY};
    const Job job = jobOf([&](test::FedBuilder& b) {
        const prim::Ref x = b.feed(tensorOf(values));
        return Refs{x * x - (1 + 0x1p-11F) + (x + 1 - x - 1)};
    });
    const Tensor got = runJob(sharedBackend(), job).front();
    for (size_t i = 0; i < values.size(); ++i) {
        const float x = values[i];
        EXPECT_EQ(floatsApart(got.at(i).as<float>(), x * x - (1 + 0x1p-11F) + (x + 1 - x - 1)), 0) << x;
    }
}

void expectCastMatches(const Tensor& source, DType dtype) {
    const Job job = jobOf([&](test::FedBuilder& b) { return Refs{b.feed(source).cast(dtype)}; });
    const Tensor got = runJob(sharedBackend(), job).front();
    for (int64_t i = 0; i < source.count(); ++i)
        ASSERT_EQ(floatsApart(got.at(i).as<float>(), source.at(i).castTo(dtype).as<float>()), 0) << source.at(i).real();
}

TEST(VulkanFloats, EveryFloat16WidensAndEveryTieBetweenThemRoundsToEven) {
    Tensor halves(DType::Float16, {1 << 16});
    std::iota(halves.elements<uint16_t>().begin(), halves.elements<uint16_t>().end(), 0);
    expectCastMatches(halves, DType::Float32);

    Floats values = sampleFloats(5);
    for (int64_t i = 0; i + 1 < halves.count(); ++i) {
        const float tie = std::midpoint(halves.at(i).as<float>(), halves.at(i + 1).as<float>());
        values.insert(values.end(), {std::nextafter(tie, -INFINITY), tie, std::nextafter(tie, INFINITY)});
    }
    values.insert(values.end(), {65519.996F, 65520});
    expectCastMatches(tensorOf(values), DType::Float16);
}

}  // namespace
}  // namespace sw::vulkan
