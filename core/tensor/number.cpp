#include "core/tensor/number.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>

namespace sw {
namespace {

Number truncateAndSaturate(double real, DType dtype) {
    if (std::isnan(real)) return 0;
    if (real <= static_cast<double>(lowestInteger(dtype))) return lowestInteger(dtype);
    if (real >= static_cast<double>(highestInteger(dtype))) return highestInteger(dtype);
    return real < 0 ? Number(static_cast<int64_t>(real)) : Number(static_cast<uint64_t>(real));
}

}  // namespace

Number Number::castTo(DType dtype) const {
    if (dtype == DType::Bool) return real_ != 0;
    if (isFloat(dtype)) {
        // Straight from the integer, since a double on the way would round twice.
        if (!isReal_ && dtype == DType::Float32)
            return real_ > 0 ? static_cast<float>(static_cast<uint64_t>(integer_)) : static_cast<float>(integer_);
        return visitDType(dtype, [&]<typename T>(T) -> Number { return static_cast<T>(real_); });
    }
    if (isReal_) return truncateAndSaturate(real_, dtype);
    const int spare = 64 - traitsOf(dtype).bits;
    const uint64_t kept = static_cast<uint64_t>(integer_) << spare;
    return isSigned(dtype) ? Number(static_cast<int64_t>(kept) >> spare) : Number(kept >> spare);
}

bool Number::fits(DType dtype) const {
    if (isFloat(dtype)) return true;
    if (isReal_ && (real_ != std::trunc(real_) || std::abs(real_) > 0x1p64)) return false;
    const __int128_t whole = isReal_ ? static_cast<__int128_t>(real_) : exactInteger();
    return whole >= lowestInteger(dtype) && whole <= highestInteger(dtype);
}

bool Number::operator==(const Number& other) const {
    return isReal_ == other.isReal_ && integer_ == other.integer_ &&
           std::bit_cast<uint64_t>(real_) == std::bit_cast<uint64_t>(other.real_);
}

std::string toString(Number number, DType dtype) {
    if (dtype == DType::Bool) return number.integer() ? "true" : "false";
    if (dtype == DType::UInt64) return std::to_string(number.castTo(dtype).as<uint64_t>());
    if (!isFloat(dtype)) return std::to_string(number.integer());
    if (std::isnan(number.real())) return "nan";
    if (dtype == DType::Float64) return fmt::format("{}", number.real());
    if (dtype != DType::Float32) {
        for (int digits = 1; digits <= 5; ++digits) {
            const std::string text = fmt::format("{:.{}g}", number.real(), digits);
            double rounded = 0;
            std::from_chars(text.data(), text.data() + text.size(), rounded);
            if (Number(rounded).castTo(dtype) == number.castTo(dtype)) return fmt::format("{}", rounded);
        }
    }
    return fmt::format("{}", number.as<float>());
}

}  // namespace sw
