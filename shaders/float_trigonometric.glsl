// sin, cos and atan of any argument. The built-in ones promise about 11 bits, and the first two only within π of zero.

// 2/π: the whole part, then 224 bits of the fraction.
const uint twoOverPi[8] =
    uint[](0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);

uint twoOverPiFrom(int bit) {
    int shift = bit & 31;
    return twoOverPi[bit >> 5] << shift | twoOverPi[(bit >> 5) + 1] >> 1 >> 31 - shift;
}

// For a finite x: |x| = quarterTurns * π/2 + the result, which is within π/4 of zero, but for whole turns.
float reducedAngle(float x, out uint quarterTurns) {
    quarterTurns = 0u;
    if (abs(x) < 0.785398) return abs(x);

    // Earlier bits of 2/π give whole turns, and later ones are too small to matter.
    int exponent;
    uint mantissa = mantissaOf(x, exponent);
    int first = exponent + 30;
    uint high, middle, fromBelow, unused, carry;
    umulExtended(mantissa, twoOverPiFrom(first + 64), fromBelow, unused);
    umulExtended(mantissa, twoOverPiFrom(first + 32), high, middle);
    middle = uaddCarry(middle, fromBelow, carry);
    high += mantissa * twoOverPiFrom(first) + carry;

    // That is |x| * 2/π, with two bits before the point and 62 after.
    quarterTurns = (high + 0x20000000u) >> 30;
    uvec2 fraction = uvec2(high << 2 | middle >> 30, middle << 2);
    bool negative = fraction.x >= signBit;
    if (negative) fraction = ~fraction;
    const float word = 4294967296.0;
    return withSign((float(fraction.x) + float(fraction.y) * (1.0 / word)) * (1.5707963267949 / word), negative);
}

// sin(quarterTurns * π/2 + r), by Taylor's series.
float sineAfter(uint quarterTurns, float r) {
    float r2 = r * r;
    float sine = r - r * r2 * (1.0 / 6 - r2 * (1.0 / 120 - r2 * (1.0 / 5040 - r2 * (1.0 / 362880))));
    float tail = 1.0 / 720 - r2 * (1.0 / 40320 - r2 * (1.0 / 3628800));
    float cosine = 1.0 - r2 * (1.0 / 2 - r2 * (1.0 / 24 - r2 * tail));
    float value = (quarterTurns & 1u) == 0u ? sine : cosine;
    return (quarterTurns & 2u) == 0u ? value : negated(value);
}

float op_sin(float x) {
    if (!isFinite(x)) return notANumber();
    uint quarterTurns;
    float r = reducedAngle(x, quarterTurns);
    return sineAfter(isNegative(x) ? quarterTurns + 2u : quarterTurns, r);
}

// By Taylor's series about 0, of an argument that is first brought within tan(π/8).
float op_atan(float x) {
    if (isNan(x)) return x;
    float a = min(abs(x), 1e30);
    float eighths = a > 2.4142135 ? 2.0 : a > 0.41421357 ? 1.0 : 0.0;
    float r = eighths == 2.0 ? -1.0 / a : eighths == 1.0 ? (a - 1.0) / (a + 1.0) : a;
    float r2 = r * r;
    float tail = 1.0 / 9 - r2 * (1.0 / 11 - r2 * (1.0 / 13 - r2 * (1.0 / 15 - r2 * (1.0 / 17))));
    float series = r - r * r2 * (1.0 / 3 - r2 * (1.0 / 5 - r2 * (1.0 / 7 - r2 * tail)));
    return withSign(eighths * 0.78539816339745 + series, isNegative(x));
}

float op_cos(float x) {
    if (!isFinite(x)) return notANumber();
    uint quarterTurns;
    float r = reducedAngle(x, quarterTurns);
    return sineAfter(quarterTurns + 1u, r);
}
