// Floats as bits. A driver may assume that there is no NaN, and may flush subnormals, but must leave integers alone.
// The common functions choose with `mix`: `?:` on calls becomes a branch, and SwiftShader chokes on many of those.

const uint signBit = 0x80000000u;
const uint infinityBits = 0x7f800000u;
const uint oneBits = 0x3f800000u;

float infinity() { return uintBitsToFloat(infinityBits); }
float notANumber() { return uintBitsToFloat(0x7fc00000u); }

uint magnitudeBits(float x) { return floatBitsToUint(x) & ~signBit; }
bool isNan(float x) { return magnitudeBits(x) > infinityBits; }
bool isInfinite(float x) { return magnitudeBits(x) == infinityBits; }
bool isFinite(float x) { return magnitudeBits(x) < infinityBits; }
bool isZero(float x) { return magnitudeBits(x) == 0u; }
// True of -0 as well.
bool isNegative(float x) { return floatBitsToInt(x) < 0; }

float withSign(float x, bool negative) { return uintBitsToFloat(magnitudeBits(x) | (negative ? signBit : 0u)); }
float negated(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ signBit); }

// Integers that compare as the floats do, NaN apart.
int orderOf(float x) { return mix(int(magnitudeBits(x)), -int(magnitudeBits(x)), isNegative(x)); }

// For a finite x other than zero: |x| = mantissa * 2^exponent, with the mantissa in [2^23, 2^24).
uint mantissaOf(float x, out int exponent) {
    uint bits = magnitudeBits(x);
    int field = int(bits >> 23);
    uint mantissa = mix(bits & 0x7fffffu | 0x800000u, bits, field == 0);
    int shift = 23 - findMSB(mantissa);
    exponent = max(field, 1) - 150 - shift;
    return mantissa << shift;
}

// value / 2^shift to the nearest integer, halves to even. The value is below 2^30, and the shift is 1 to 31.
uint shiftRounding(uint value, int shift) {
    return (value + (1u << shift - 1) - 1u + (value >> shift & 1u)) >> shift;
}

// The float nearest to mantissa * 2^exponent, for a mantissa in (0, 2^30).
float nearestFloat(uint mantissa, int exponent) {
    int headroom = 29 - findMSB(mantissa);
    int field = exponent - headroom + 29 + 127;
    // The mantissa's leading bit adds one to the field, and so does a carry from rounding.
    uint rounded = shiftRounding(mantissa << headroom, clamp(7 - field, 6, 31));
    return uintBitsToFloat(min((uint(clamp(field, 1, 255) - 1) << 23) + rounded, infinityBits));
}

// packHalf2x16 may truncate, and may flush subnormals.
uint halfBitsOf(float x) {
    int field = int(magnitudeBits(x) >> 23) - 127 + 15;
    uint rounded = shiftRounding(magnitudeBits(x) & 0x7fffffu | 0x800000u, clamp(14 - field, 13, 31));
    uint magnitude = mix(min((uint(clamp(field, 1, 31) - 1) << 10) + rounded, 0x7c00u), 0x7e00u, isNan(x));
    return magnitude | floatBitsToUint(x) >> 16 & 0x8000u;
}

float floatOfHalfBits(uint bits) {
    uint magnitude = bits & 0x7fffu;
    uint rebias = magnitude >= 0x7c00u ? 255u - 31u : 127u - 15u;
    float normal = uintBitsToFloat((magnitude << 13) + (rebias << 23));
    return withSign(mix(normal, float(magnitude) * (1.0 / 16777216.0), magnitude < 0x400u), bits >= 0x8000u);
}
