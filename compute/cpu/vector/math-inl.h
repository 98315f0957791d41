// Elementary functions of float32 vectors, to within four units in the last place over the whole range.
#if defined(SHAPEWIRE_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_MATH_INL_H
#undef SHAPEWIRE_MATH_INL_H
#else
#define SHAPEWIRE_MATH_INL_H
#endif

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "compute/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
inline constexpr float ln2High = 2839.0f / 4096;
inline constexpr float ln2Low = 0x1.0bfbe8p-15f;

/// The coefficients start from the constant term.
template <typename... Higher>
HWY_INLINE Floats polynomial([[maybe_unused]] Floats x, float constant, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
        return splat(constant);
    } else {
        return hn::MulAdd(polynomial(x, higher...), x, splat(constant));
    }
}

HWY_INLINE Floats powerOfTwo(Integers exponent) {
    return fromBits(hn::ShiftLeft<23>(hn::Add(exponent, splat(127))));
}

struct Multiple {
    Floats real;
    Integers integer;
};

/// The integer nearest to `x * factor`, which is less than 2^22 in size.
HWY_INLINE Multiple nearestMultiple(Floats x, float factor) {
    // Adding this pushes the fraction out, and leaves the integer in the lowest bits.
    const Floats shift = splat(0x1.8p23f);
    const Floats shifted = hn::MulAdd(x, splat(factor), shift);
    return {hn::Sub(shifted, shift), hn::Sub(bitsOf(shifted), bitsOf(shift))};
}

/// e^x as `2^exponent * (1 + fraction)`.
struct Exponential {
    Integers exponent;
    Floats fraction;
};

HWY_INLINE Exponential splitExponential(Floats x) {
    const Multiple n = nearestMultiple(x, std::numbers::log2e_v<float>);
    const Floats r = hn::NegMulAdd(n.real, splat(ln2Low), hn::NegMulAdd(n.real, splat(ln2High), x));
    const Floats series = polynomial(r, 1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120, 1.0f / 720, 1.0f / 5040);
    return {n.integer, hn::MulAdd(hn::Mul(r, r), series, r)};
}

/// Keeps NaN.
HWY_INLINE Floats atMost(Floats x, float limit) {
    return hn::IfThenElse(hn::Gt(x, splat(limit)), splat(limit), x);
}

HWY_INLINE Floats exponential(Floats x) {
    if (HWY_LIKELY(hn::AllTrue(Tag<float>(), hn::Lt(hn::Abs(x), splat(86.0f))))) {
        const Exponential parts = splitExponential(x);
        const Floats scale = powerOfTwo(parts.exponent);
        return hn::MulAdd(parts.fraction, scale, scale);
    }
    // Masked rather than computed, because arithmetic that underflows is slow and softmax meets it often.
    const auto vanishes = hn::Lt(x, splat(-104.0f));
    const Exponential parts = splitExponential(hn::IfThenZeroElse(vanishes, atMost(x, 89.0f)));
    // In two steps, since results near either end need a power of two that no float holds.
    const Integers half = hn::ShiftRight<1>(parts.exponent);
    const Floats scale = powerOfTwo(half);
    const Floats result = hn::Mul(hn::MulAdd(parts.fraction, scale, scale), powerOfTwo(hn::Sub(parts.exponent, half)));
    return hn::IfThenZeroElse(vanishes, result);
}

HWY_INLINE Floats logarithm(Floats x) {
    const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
    const Integers bits = bitsOf(hn::IfThenElse(subnormal, hn::Mul(x, splat(0x1p24f)), x));
    // x = 2^n * (1 + f), with 1 + f between the roots of 1/2 and 2.
    const Integers exponent = hn::ShiftRight<23>(hn::Sub(bits, bitsOf(splat(std::numbers::sqrt2_v<float> / 2))));
    const Floats f = hn::Sub(fromBits(hn::Sub(bits, hn::ShiftLeft<23>(exponent))), splat(1.0f));
    const Floats n = hn::Sub(hn::ConvertTo(Tag<float>(), exponent), hn::IfThenElseZero(subnormal, splat(24.0f)));

    // log(1 + f) = 2 atanh(s), whose first term 2s equals f - sf.
    const Floats s = hn::Div(f, hn::Add(f, splat(2.0f)));
    const Floats square = hn::Mul(s, s);
    const Floats rest = hn::Mul(square, polynomial(square, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9));
    const Floats small = hn::MulAdd(n, splat(ln2Low), hn::NegMulAdd(s, hn::Sub(f, rest), f));
    const Floats finite = hn::MulAdd(n, splat(ln2High), small);

    const Floats notPositive = hn::IfThenElse(hn::Eq(x, splat(0.0f)), splat(-infinity), hn::NaN(Tag<float>()));
    return hn::IfThenElse(hn::Gt(x, splat(0.0f)), hn::IfThenElse(hn::Eq(x, splat(infinity)), x, finite), notPositive);
}

HWY_INLINE Floats hyperbolicTangent(Floats x) {
    const Floats size = atMost(hn::Abs(x), 10.0f);
    const Exponential parts = splitExponential(hn::Add(size, size));
    const Floats scale = powerOfTwo(parts.exponent);
    const Floats lessOne = hn::MulAdd(parts.fraction, scale, hn::Sub(scale, splat(1.0f)));
    return hn::CopySign(hn::Div(lessOne, hn::Add(lessOne, splat(2.0f))), x);
}

/// The polynomials interpolate erf(x) / x on 0..1 and log(erfc(x)) on 1..4 at Chebyshev nodes.
HWY_INLINE Floats errorFunction(Floats x) {
    const Floats size = atMost(hn::Abs(x), 4.0f);
    const Floats ratio = polynomial(hn::Mul(size, size), 1.12837911f, -0.37612626f, 0.112835944f, -0.0268542115f,
                                    0.00518908724f, -0.00080168643f, 7.87587487e-05f);
    const Floats logTail =
        polynomial(hn::Sub(size, splat(1.0f)), -1.8496058f, -2.63895345f, -0.843204141f, -0.0413113348f, 0.0097325379f,
                   -0.00180944882f, 0.000224030489f, -1.32723617e-05f);
    const Exponential tail = splitExponential(logTail);
    const Floats scale = powerOfTwo(tail.exponent);
    const Floats large = hn::NegMulAdd(tail.fraction, scale, hn::Sub(splat(1.0f), scale));
    return hn::CopySign(hn::IfThenElse(hn::Lt(size, splat(1.0f)), hn::Mul(size, ratio), large), x);
}

/// sin(x + QuarterTurns * pi / 2) of a non-negative x of at most `largestAngle`.
inline constexpr float largestAngle = 8192;
template <int QuarterTurns>
HWY_INLINE Floats turnedSine(Floats x) {
    const Multiple n = nearestMultiple(x, 2 / std::numbers::pi_v<float>);
    // pi / 2 in parts of 11 bits, whose products with n are exact even without a fused multiply-add.
    Floats r = x;
    for (const float part : {0x1.92p0f, 0x1.fb4p-12f, 0x1.444p-24f, 0x1.68cp-39f, 0x1.1a6264p-54f}) {
        r = hn::NegMulAdd(n.real, splat(part), r);
    }
    const Floats square = hn::Mul(r, r);
    const Floats odd =
        hn::MulAdd(hn::Mul(r, square), polynomial(square, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880), r);
    const Floats even = polynomial(square, 1.0f, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800);

    const Integers quadrant = hn::Add(n.integer, splat(QuarterTurns));
    const auto swapped = hn::RebindMask(Tag<float>(), hn::TestBit(quadrant, splat(1)));
    const Floats sign = fromBits(hn::ShiftLeft<30>(hn::And(quadrant, splat(2))));
    return hn::Xor(hn::IfThenElse(swapped, even, odd), sign);
}

/// Takes `small` but for large angles, which only the C library reduces exactly.
inline Floats withLargeAngles(Floats small, Floats x, float (*exact)(float)) {
    std::array<float, lanesOf<float>> angles{};
    std::array<float, lanesOf<float>> results{};
    store(x, angles.data());
    store(small, results.data());
    for (size_t i = 0; i < angles.size(); ++i) {
        if (std::abs(angles[i]) > largestAngle) results[i] = exact(angles[i]);
    }
    return load(results.data());
}

HWY_INLINE bool areSmallAngles(Floats x) {
    return hn::AllFalse(Tag<float>(), hn::Gt(hn::Abs(x), splat(largestAngle)));
}

inline Floats sine(Floats x) {
    const Floats small = hn::Xor(turnedSine<0>(hn::Abs(x)), hn::And(x, splat(-0.0f)));
    return areSmallAngles(x) ? small : withLargeAngles(small, x, sinf);
}

inline Floats cosine(Floats x) {
    const Floats small = turnedSine<1>(hn::Abs(x));
    return areSmallAngles(x) ? small : withLargeAngles(small, x, cosf);
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
