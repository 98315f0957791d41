// Floats truncate and saturate, with NaN as 0, and integers wrap. A bare conversion is undefined out of range.

float to_float32(float x) { return x; }
float to_float32(int x) { return float(x); }

int to_int32(int x) { return x; }
int to_int32(float x) {
    bool fits = magnitudeBits(x) < magnitudeBits(2147483648.0);
    int beyond = mix(int(mix(~signBit, signBit, isNegative(x))), 0, isNan(x));
    return mix(beyond, int(mix(0.0, x, fits)), fits);
}

float to_float16(float x) { return floatOfHalfBits(halfBitsOf(x)); }
float to_float16(int x) { return to_float16(float(x)); }

int to_int8(int x) { return bitfieldExtract(x, 0, 8); }
int to_int8(float x) { return clamp(to_int32(x), -128, 127); }

int to_uint8(int x) { return x & 0xff; }
int to_uint8(float x) { return clamp(to_int32(x), 0, 255); }

int to_int16(int x) { return bitfieldExtract(x, 0, 16); }
int to_int16(float x) { return clamp(to_int32(x), -32768, 32767); }
int to_uint16(int x) { return x & 0xffff; }
int to_uint16(float x) { return clamp(to_int32(x), 0, 65535); }
int to_int4(int x) { return bitfieldExtract(x, 0, 4); }
int to_int4(float x) { return clamp(to_int32(x), -8, 7); }
int to_uint4(int x) { return x & 0xf; }
int to_uint4(float x) { return clamp(to_int32(x), 0, 15); }
int to_bool(int x) { return int(x != 0); }
int to_bool(float x) { return int(!isZero(x)); }

#if HAS_INT64
int64_t to_int64(int64_t x) { return x; }
// From its two words, since Mesa's optimiser takes what int64_t(x) gives for a number that is never negative.
int64_t to_int64(int x) { return packInt2x32(ivec2(x, x >> 31)); }
int64_t to_int64(float x) {
    if (magnitudeBits(x) < magnitudeBits(9223372036854775808.0)) return int64_t(x);
    const int64_t highest = 0x7fffffffffffffffL;
    return isNan(x) ? 0L : isNegative(x) ? ~highest : highest;
}

float to_float32(int64_t x) { return float(x); }
float to_float16(int64_t x) { return to_float16(float(x)); }
int to_int32(int64_t x) { return int(x); }
int to_int8(int64_t x) { return to_int8(int(x)); }
int to_uint8(int64_t x) { return to_uint8(int(x)); }
int to_int16(int64_t x) { return to_int16(int(x)); }
int to_uint16(int64_t x) { return to_uint16(int(x)); }
int to_int4(int64_t x) { return to_int4(int(x)); }
int to_uint4(int64_t x) { return to_uint4(int(x)); }
int to_bool(int64_t x) { return int(x != 0L); }
#endif
