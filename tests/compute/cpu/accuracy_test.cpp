#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/compute/cpu/each_target.h"
#include "tests/support/fed_builder.h"

namespace sw::test {
namespace {

/// Floats of every exponent and sign, and the places where approximations and roundings go wrong.
Tensor hardFloats() {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::vector<float> values{-0.0f, infinity, -infinity};
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 65'521) {
        values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    }
    const auto around = [&](double centre) {
        for (const auto x : {static_cast<float>(centre), static_cast<float>(-centre)}) {
            values.insert(values.end(), {std::nextafter(x, -infinity), x, std::nextafter(x, infinity)});
        }
    };
    for (int i = 0; i < 5300; ++i) around(i * std::numbers::pi / 2);
    for (int i = 0; i < 600; ++i) around(i * 0.5);
    for (const double edge : {88.7228394, 87.3365448, 103.972077, 65520.0, 0x1p-25, 0x1p22, 0x1p23, 0x1p31}) {
        around(edge);
    }
    Tensor tensor(DType::Float32, {std::ssize(values)});
    std::ranges::copy(values, tensor.elements<float>().begin());
    return tensor;
}

/// In units in the last place. Infinite unless zeros, infinities and NaN agree.
double errorOf(float got, double want) {
    const auto rounded = static_cast<float>(want);
    const double wrong = std::numeric_limits<double>::infinity();
    if (std::isnan(rounded) || std::isnan(got)) return std::isnan(rounded) && std::isnan(got) ? 0 : wrong;
    if (std::signbit(got) != std::signbit(rounded)) return wrong;
    if (std::isinf(rounded) || want == 0) return got == rounded ? 0 : wrong;
    return std::abs(got - want) / std::ldexp(1.0, std::max(std::ilogb(want), -126) - 23);
}

TEST_P(EachTarget, ComputesFunctionsToTheLastPlaces) {
    struct Function {
        ScalarOp op;
        double (*exact)(double);
        double allowed;
    };
    const std::vector<Function> functions{
        {ScalarOp::Exp, std::exp, 1.5},       {ScalarOp::Log, std::log, 1.5},
        {ScalarOp::Sin, std::sin, 3},         {ScalarOp::Cos, std::cos, 3},
        {ScalarOp::Tanh, std::tanh, 3},       {ScalarOp::Erf, std::erf, 3},
        {ScalarOp::Sqrt, std::sqrt, 0.5},     {ScalarOp::Floor, std::floor, 0},
        {ScalarOp::Ceil, std::ceil, 0},       {ScalarOp::RoundEven, std::nearbyint, 0},
        {ScalarOp::RoundAway, std::round, 0},
    };
    const Tensor input = hardFloats();
    const std::span x = input.elements<float>();
    for (const Function& function : functions) {
        test::FedBuilder builder;
        const Tensor output = compute(prim::map(function.op, {builder.feed(input)}));
        const std::span y = output.elements<float>();
        double worst = 0;
        size_t where = 0;
        for (size_t i = 0; i < x.size(); ++i) {
            if (const double error = errorOf(y[i], function.exact(x[i])); error > worst) {
                worst = error;
                where = i;
            }
        }
        EXPECT_LE(worst, function.allowed) << fmt::format("{}({}) = {}", toString(function.op), x[where], y[where]);
    }
}

TEST_P(EachTarget, CastsEveryKindOfFloatExactly) {
    const Tensor input = hardFloats();
    for (const DType dtype : {DType::Float16, DType::Int8, DType::UInt8, DType::Int32, DType::Bool}) {
        test::FedBuilder builder;
        const Tensor output = compute(builder.feed(input).cast(dtype));
        for (int64_t i = 0; i < input.count(); ++i) {
            const double got = output.at(i).real();
            const double want = input.at(i).castTo(dtype).real();
            ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want)))
                << input.at(i).real() << " became the " << toString(dtype) << " " << got;
        }
    }
}

TEST_P(EachTarget, RoundsAProductBeforeAddingToIt) {
    test::FedBuilder builder;
    const prim::Ref x = builder.feed(Tensor::filled(DType::Float32, {100}, 1 + 0x1p-12));
    // The square's last bit, 2^-24, would survive a fused multiply-add.
    EXPECT_TRUE(compute(x * x - 1) == Tensor::filled(DType::Float32, {100}, 0x1p-11));
}

}  // namespace
}  // namespace sw::test
