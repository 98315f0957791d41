#pragma once

#include <cstdint>

// The element types that C++ lacks. Each converts to and from the type that it is computed in.
namespace sw {

#ifdef __aarch64__
using Half = __fp16;  // GCC 12 has no other name for it there.
#else
using Half = _Float16;
#endif

/// How a small float spends its bits. All have a sign, and subnormals.
struct FloatFormat {
    enum class Specials : uint8_t {
        Ieee,     ///< The highest exponent holds the infinities and NaN.
        NanOnly,  ///< No infinities; every bit set is NaN.
        NanAtNegativeZero,
    };

    int exponentBits;
    int mantissaBits;
    int bias;
    Specials specials;
    /// Whether a value past the range becomes the largest finite one, as ONNX has it for 8-bit floats.
    bool saturates;
};

/// To the nearest value, with ties to even.
uint32_t encodeFloat(double value, const FloatFormat& format);
float decodeFloat(uint32_t bits, const FloatFormat& format);

template <typename Bits, FloatFormat Format>
struct SmallFloat {
    SmallFloat() = default;
    explicit SmallFloat(double value) : bits(static_cast<Bits>(encodeFloat(value, Format))) {}
    explicit operator double() const { return decodeFloat(bits, Format); }

    Bits bits = 0;
};

using BFloat16Bits = SmallFloat<uint16_t, FloatFormat{8, 7, 127, FloatFormat::Specials::Ieee, false}>;
using Float8E4M3FNBits = SmallFloat<uint8_t, FloatFormat{4, 3, 7, FloatFormat::Specials::NanOnly, true}>;
using Float8E4M3FNUZBits = SmallFloat<uint8_t, FloatFormat{4, 3, 8, FloatFormat::Specials::NanAtNegativeZero, true}>;
using Float8E5M2Bits = SmallFloat<uint8_t, FloatFormat{5, 2, 15, FloatFormat::Specials::Ieee, true}>;
using Float8E5M2FNUZBits = SmallFloat<uint8_t, FloatFormat{5, 2, 16, FloatFormat::Specials::NanAtNegativeZero, true}>;

}  // namespace sw
