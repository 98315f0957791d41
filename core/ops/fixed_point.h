#pragma once

#include "core/primitives/builder.h"

// Arithmetic on int32 fixed-point numbers, step for step as TFLite's kernels round it. Qn has n integer bits, and so
// 31 - n bits of fraction. The product of Qa and Qb is Q(a + b).
namespace sw::ops::fixed {

using prim::Ref;

/// A positive or negative real number, as mantissa * 2^(exponent - 31).
struct Multiplier {
    explicit Multiplier(double real);

    int32_t mantissa = 0;
    int exponent = 0;
};

Ref product(Ref a, const prim::Operand& b);
/// x / 2^count, where halves round away from zero.
Ref shiftedDown(Ref x, const prim::Operand& count);
/// x times the multiplier, which rounds twice: in the product, and in the shift.
Ref rescaled(Ref x, const Multiplier& multiplier);
/// With a multiplier for each position along an axis, or one for all.
Ref rescaled(Ref x, const std::vector<Multiplier>& multipliers, int axis);

/// Likewise a multiplier, but one that is computed.
struct Factor {
    Ref mantissa;
    Ref exponent;
};
Ref rescaled(Ref x, const Factor& factor);

/// From a Q5 that is not positive, to Q0.
Ref exponential(Ref x);
/// From a Q12 of at least 1, to Q5.
Ref logarithm(Ref x);
/// Of a Q12 of at least 1.
Factor reciprocal(Ref x);
/// Of an integer that is not negative. That of 0 counts as 1.
Factor inverseSquareRoot(Ref x);

}  // namespace sw::ops::fixed
