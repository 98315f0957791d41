#include "core/ops/fixed_point.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sw::ops::fixed {
namespace {

constexpr int32_t almostOne = INT32_MAX;

int32_t fromReal(double real, int integerBits = 0) {
    return static_cast<int32_t>(std::llround(std::ldexp(real, 31 - integerBits)));
}

Ref shiftedUp(Ref x, const prim::Operand& count) {
    return prim::map(ScalarOp::ShiftLeft, {x, count.beside(x)});
}

Ref truncatedDown(Ref x, int count) {
    return prim::map(ScalarOp::ShiftRight, {x, x.like(count)});
}

Ref saturatedUp(Ref x, int count) {
    const int32_t limit = INT32_MAX >> count;
    return prim::select(greater(x, limit), x.like(INT32_MAX),
                        prim::select(less(x, -limit), x.like(INT32_MIN), x * (1 << count)));
}

/// How far a positive number can be shifted up without reaching the sign.
Ref headroomOf(Ref x) {
    Ref count = x.like(0);
    for (int step = 16; step > 0; step /= 2) {
        const Ref fits = less(x, 1 << (31 - step));
        count = count + prim::select(fits, x.like(step), 0);
        x = prim::select(fits, x * (1 << step), x);
    }
    return count;
}

/// Of two numbers that are not negative. A half rounds up.
Ref midpoint(Ref a, int32_t b) {
    return truncatedDown(a, 1) + b / 2 + ((a | b) & 1);
}

/// 1 / (1 + x) in Q0, by three steps of Newton's method.
Ref reciprocalOfOnePlus(Ref x) {
    const Ref half = midpoint(x, almostOne);
    Ref guess = product(half, fromReal(-32.0 / 17, 2)) + fromReal(48.0 / 17, 2);
    for (int step = 0; step < 3; ++step)
        guess = guess + saturatedUp(product(guess, x.like(fromReal(1, 2)) - product(half, guess)), 2);
    return saturatedUp(guess, 1);
}

}  // namespace

Multiplier::Multiplier(double real) {
    if (!std::isfinite(real)) return;
    int64_t rounded = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
    if (rounded > INT32_MAX) {
        rounded /= 2;
        ++exponent;
    }
    mantissa = exponent < -31 ? 0 : static_cast<int32_t>(rounded);
    exponent = exponent < -31 ? 0 : std::min(exponent, 31);
}

Ref product(Ref a, const prim::Operand& b) {
    return prim::map(ScalarOp::MulHigh, {a, b.beside(a)});
}

Ref shiftedDown(Ref x, const prim::Operand& count) {
    return prim::map(ScalarOp::ShiftRound, {x, count.beside(x)});
}

Ref rescaled(Ref x, const Multiplier& multiplier) {
    if (multiplier.exponent > 0) x = x * static_cast<int32_t>(1U << multiplier.exponent);
    x = product(x, multiplier.mantissa);
    return multiplier.exponent < 0 ? shiftedDown(x, -multiplier.exponent) : x;
}

Ref rescaled(Ref x, const std::vector<Multiplier>& multipliers, int axis) {
    if (multipliers.size() == 1) return rescaled(x, multipliers[0]);
    const auto column = [&](auto part) {
        Tensor values(DType::Int32, {std::ssize(multipliers)});
        std::ranges::transform(multipliers, values.elements<int32_t>().begin(), part);
        return x.builder().constant(values).alongAxis(axis, x.rank());
    };
    if (std::ranges::any_of(multipliers, [](const Multiplier& each) { return each.exponent > 0; }))
        x = x * column([](const Multiplier& each) { return static_cast<int32_t>(1U << std::max(each.exponent, 0)); });
    return shiftedDown(product(x, column(&Multiplier::mantissa)),
                       column([](const Multiplier& each) { return -each.exponent; }));
}

Ref rescaled(Ref x, const Factor& factor) {
    return shiftedDown(product(shiftedUp(x, maximum(factor.exponent, 0)), factor.mantissa), factor.exponent * -1);
}

Ref exponential(Ref x) {
    // x is a part in [-1/4, 0) less whole quarters. The part goes into a Taylor series about -1/8.
    const int32_t quarter = fromReal(0.25, 5);
    const Ref part = (x & (quarter - 1)) - quarter;
    const Ref d = part * 32 + fromReal(0.125);
    const Ref square = product(d, d);
    const Ref higher = product(shiftedDown(product(square, square), 2) + product(square, d), fromReal(1.0 / 3));
    const int32_t centre = fromReal(std::exp(-0.125));
    Ref result = product(d + shiftedDown(higher + square, 1), centre) + centre;
    const Ref quarters = part - x;
    for (int bit = 0; bit < 7; ++bit)
        result = prim::select(equal(quarters & (quarter << bit), 0), result,
                              product(result, fromReal(std::exp(-0.25 * (1 << bit)))));
    return prim::select(equal(x, 0), x.like(almostOne), result);
}

Ref logarithm(Ref x) {
    // x is r * 2^power with r near the fourth root of a half, where a ratio of polynomials gives the logarithm.
    const double root = std::sqrt(std::numbers::sqrt2);
    const int32_t halfRoot = fromReal(1 / std::numbers::sqrt2);
    const Ref room = headroomOf(x);
    const Ref roomOfLess = headroomOf(product(x, halfRoot));
    const Ref r = minimum(saturatedUp(product(shiftedUp(x, room), halfRoot), 1),
                          prim::select(greater(roomOfLess, room), x.like(INT32_MAX), shiftedUp(x, roomOfLess)));
    const Ref power = maximum((x.like(11) - room) * fromReal(1, 6) + fromReal(0.25, 6),
                              (x.like(12) - roomOfLess) * fromReal(1, 6) - fromReal(0.25, 6));
    const Ref q = (r - fromReal(1 / root)) * 2;
    const Ref square = product(q, q);
    const Ref numerator = product(q, r) + product(product(q, square), fromReal(11.0 / 240 * root));
    const Ref denominatorLessOne =
        product(midpoint(r, fromReal(1 / root)), q + fromReal(2 / root - root) + product(square, fromReal(root / 20))) +
        product(q, fromReal(root / 4));
    return saturatedUp(product(power, fromReal(std::numbers::ln2)) +
                           product(shiftedDown(numerator, 6), reciprocalOfOnePlus(denominatorLessOne)),
                       1);
}

Factor reciprocal(Ref x) {
    const Ref room = headroomOf(x);
    return {reciprocalOfOnePlus(shiftedUp(x, room + 1) & INT32_MAX), room - 11};
}

Factor inverseSquareRoot(Ref x) {
    // Powers of four bring x into [2^27, 2^29). Five steps of Newton's method follow, in Q3.
    const Ref isVast = greaterEqual(x, 1 << 29);
    const Ref reduced = prim::select(isVast, truncatedDown(x, 2), maximum(x, 2));
    const Ref pairs = truncatedDown(headroomOf(reduced), 1) - 1;
    const Ref half = shiftedDown(truncatedDown(shiftedUp(reduced, pairs * 2), 1), 1);
    Ref guess = x.like(fromReal(1, 3));
    for (int step = 0; step < 5; ++step) {
        const Ref cube = saturatedUp(product(product(guess, guess), guess), 6);
        guess = saturatedUp(product(guess, fromReal(1.5, 3)) - product(half, cube), 3);
    }
    const Ref exponent = pairs - 11 - isVast.cast(DType::Int32);
    const Ref mantissa = shiftedUp(product(guess, fromReal(1 / std::numbers::sqrt2)), maximum(exponent, 0));
    const Ref isLeast = lessEqual(x, 1);
    return {prim::select(isLeast, x.like(almostOne), mantissa), prim::select(isLeast, x.like(0), minimum(exponent, 0))};
}

}  // namespace sw::ops::fixed
