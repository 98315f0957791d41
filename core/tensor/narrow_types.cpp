#include "core/tensor/narrow_types.h"

#include <algorithm>
#include <cmath>

namespace sw {
namespace {

using Specials = FloatFormat::Specials;

uint32_t signBitOf(const FloatFormat& format) {
    return 1U << (format.exponentBits + format.mantissaBits);
}

uint32_t largestFinite(const FloatFormat& format) {
    const uint32_t allSet = signBitOf(format) - 1;
    if (format.specials == Specials::Ieee) return allSet - (1U << format.mantissaBits);
    return format.specials == Specials::NanOnly ? allSet - 1 : allSet;
}

}  // namespace

uint32_t encodeFloat(double value, const FloatFormat& format) {
    const bool hasOneZero = format.specials == Specials::NanAtNegativeZero;
    if (std::isnan(value)) return signBitOf(format) - (hasOneZero ? 0 : 1);
    const double magnitude = std::min(std::abs(value), 0x1p200);
    const int lowest = 1 - format.bias;
    const int exponent = magnitude == 0 ? lowest : std::max(std::ilogb(magnitude), lowest);
    // A mantissa that rounds up to 2 carries into the exponent by itself.
    const auto steps = static_cast<uint32_t>(std::nearbyint(std::ldexp(magnitude, format.mantissaBits - exponent)));
    const uint32_t rounded = (static_cast<uint32_t>(exponent - lowest) << format.mantissaBits) + steps;
    const uint32_t bits = std::min(rounded, largestFinite(format) + (format.saturates ? 0 : 1));
    return std::signbit(value) && (bits != 0 || !hasOneZero) ? bits | signBitOf(format) : bits;
}

float decodeFloat(uint32_t bits, const FloatFormat& format) {
    const uint32_t magnitude = bits & (signBitOf(format) - 1);
    const float sign = magnitude == bits ? 1 : -1;
    if (format.specials == Specials::NanAtNegativeZero && bits == signBitOf(format)) return NAN;
    if (magnitude > largestFinite(format))
        return format.specials == Specials::Ieee && magnitude == largestFinite(format) + 1 ? sign * INFINITY : NAN;
    const int exponent = std::max(static_cast<int>(magnitude >> format.mantissaBits), 1);
    const uint32_t steps = magnitude - (static_cast<uint32_t>(exponent - 1) << format.mantissaBits);
    return sign * std::ldexp(static_cast<float>(steps), exponent - format.bias - format.mantissaBits);
}

}  // namespace sw
