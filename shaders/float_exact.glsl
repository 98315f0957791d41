// The float operations that have one right answer. Vulkan promises it only for adding and multiplying.

float op_add(float a, float b) { return a + b; }
float op_sub(float a, float b) { return a - b; }
float op_mul(float a, float b) { return a * b; }
float op_abs(float x) { return withSign(x, false); }
float op_select(int condition, float a, float b) { return condition != 0 ? a : b; }

bool areOrdered(float a, float b) { return max(magnitudeBits(a), magnitudeBits(b)) <= infinityBits; }

int op_equal(float a, float b) { return int(areOrdered(a, b)) & int(orderOf(a) == orderOf(b)); }
int op_less(float a, float b) { return int(areOrdered(a, b)) & int(orderOf(a) < orderOf(b)); }
int op_less_equal(float a, float b) { return int(areOrdered(a, b)) & int(orderOf(a) <= orderOf(b)); }
float op_min(float a, float b) { return op_select(int(isNan(b)) | op_less(b, a), b, a); }
float op_max(float a, float b) { return op_select(int(isNan(b)) | op_less(a, b), b, a); }

float truncated(float x) {
    int fractionBits = 150 - int(magnitudeBits(x) >> 23);
    uint kept = mix(~0u << clamp(fractionBits, 0, 23), signBit, fractionBits > 23);
    return uintBitsToFloat(floatBitsToUint(x) & kept);
}

bool isWhole(float x) { return floatBitsToUint(truncated(x)) == floatBitsToUint(x); }

float op_floor(float x) { return isNegative(x) && !isWhole(x) ? truncated(x) - 1.0 : truncated(x); }
float op_ceil(float x) { return negated(op_floor(negated(x))); }
float op_round_even(float x) { return mix(withSign(roundEven(x), isNegative(x)), x, isWhole(x)); }

float op_round_away(float x) {
    if (isWhole(x)) return x;
    float whole = truncated(x);
    return abs(x - whole) >= 0.5 ? whole + withSign(1.0, isNegative(x)) : whole;
}

// The device's quotient may be 2.5 units off in the last place, enough to put x / scale on the wrong side of a tie.
// So it is only an estimate, which the remainder corrects. That is small, and so exact although the products wrap.
float op_div(float a, float b) {
    int exponentA, exponentB;
    uint dividend = mantissaOf(a, exponentA);
    uint divisor = mantissaOf(b, exponentB) | 0x800000u;
    uint quotient = uint(float(dividend) / float(divisor) * 67108864.0);
    int remainder = int((dividend << 26) - quotient * divisor);
    quotient += uint(int(roundEven(float(remainder) / float(divisor))));
    remainder = int((dividend << 26) - quotient * divisor);
    // One more bit says on which side of the quotient the true one lies.
    float magnitude = nearestFloat(2u * quotient + uint(sign(remainder)), exponentA - exponentB - 27);

    bool vanishes = any(bvec2(isZero(a), isInfinite(b)));
    bool overflows = any(bvec2(isInfinite(a), isZero(b)));
    magnitude = mix(mix(magnitude, infinity(), overflows), 0.0, vanishes);
    bool isUndefined = any(bvec2(!areOrdered(a, b), vanishes && overflows));
    return mix(withSign(magnitude, isNegative(a) != isNegative(b)), notANumber(), isUndefined);
}

// Estimated and corrected, as the quotient is.
float op_sqrt(float x) {
    if (isZero(x)) return x;
    if (isNegative(x)) return notANumber();
    if (!isFinite(x)) return x;

    int exponent;
    uint square = mantissaOf(x, exponent);
    square <<= exponent & 1;
    float estimate = sqrt(float(square));
    uint root = uint((estimate + float(square) / estimate) * 4096.0);
    int remainder = int((square << 26) - root * root);
    root += uint(int(roundEven(float(remainder) / float(2u * root))));
    remainder = int((square << 26) - root * root);
    return nearestFloat(2u * root + uint(sign(remainder)), (exponent >> 1) - 14);
}

// For a modulus in [2^23, 2^24) and a product below 2^25 times that.
uint productModulo(uint a, uint b, uint modulus) {
    uint quotient = uint(float(a) * float(b) / float(modulus));
    return (a * b - (quotient - 32u) * modulus) % modulus;
}

// 2^power, for a power below 2^9, by squaring.
uint powerOfTwoModulo(uint power, uint modulus) {
    uint value = 1u << (power >> 4);
    value = productModulo(value, value << (power >> 3 & 1u), modulus);
    value = productModulo(value, value << (power >> 2 & 1u), modulus);
    value = productModulo(value, value << (power >> 1 & 1u), modulus);
    return productModulo(value, value << (power & 1u), modulus);
}

// For finite |a| >= |b| > 0: what is left of |a|, or what it lacks of the next multiple of |b|. In integers, since a
// subnormal on the way might be flushed.
float remainderOf(float a, float b, bool toNext) {
    int exponentA, exponentB;
    uint dividend = mantissaOf(a, exponentA);
    uint divisor = mantissaOf(b, exponentB);
    uint remainder = productModulo(dividend, powerOfTwoModulo(uint(exponentA - exponentB), divisor), divisor);
    return remainder == 0u ? 0.0 : nearestFloat(toNext ? divisor - remainder : remainder, exponentB);
}

// C's fmod. GLSL's mod is x - y * floor(x / y), which is nowhere near it for a large quotient.
float op_mod(float a, float b) {
    if (!isFinite(a) || isNan(b) || isZero(b)) return notANumber();
    return magnitudeBits(a) < magnitudeBits(b) ? a : withSign(remainderOf(a, b, false), isNegative(a));
}

// x * 2^power, for a finite x other than zero, even where either is subnormal.
float scaled(float x, int power) {
    int exponent;
    uint mantissa = mantissaOf(x, exponent);
    return withSign(nearestFloat(mantissa, exponent + power), isNegative(x));
}

float op_floor_mod(float a, float b) {
    if (!isFinite(a) || isNan(b) || isZero(b)) return notANumber();
    bool signsDiffer = isNegative(a) != isNegative(b);
    if (magnitudeBits(a) >= magnitudeBits(b)) return withSign(remainderOf(a, b, signsDiffer), isNegative(b));
    if (!signsDiffer || isZero(a)) return withSign(a, isNegative(b));
    return magnitudeBits(b) < magnitudeBits(1e-18) ? scaled(scaled(a, 64) + scaled(b, 64), -64) : a + b;
}
