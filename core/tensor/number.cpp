#include "core/tensor/number.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>

namespace sw {
namespace {

int64_t truncateAndSaturate(double real, DType dtype) {
    if (std::isnan(real)) return 0;
    const int64_t lowest = lowestInteger(dtype);
    const int64_t highest = highestInteger(dtype);
    if (real <= static_cast<double>(lowest)) return lowest;
    return real >= static_cast<double>(highest) ? highest : static_cast<int64_t>(real);
}

}  // namespace

Number Number::castTo(DType dtype) const {
    if (dtype == DType::Bool) return real_ != 0;
    if (isReal_ && !isFloat(dtype)) return truncateAndSaturate(real_, dtype);
    return visitDType(dtype, [&](auto zero) -> Number {
        using T = decltype(zero);
        return isReal_ ? static_cast<T>(real_) : static_cast<T>(integer_);
    });
}

bool Number::fits(DType dtype) const {
    if (isFloat(dtype)) return true;
    if (isReal_ && (real_ != std::trunc(real_) || real_ < -0x1p63 || real_ >= 0x1p63)) return false;
    return integer() >= lowestInteger(dtype) && integer() <= highestInteger(dtype);
}

bool Number::operator==(const Number& other) const {
    return isReal_ == other.isReal_ && integer_ == other.integer_ &&
           std::bit_cast<uint64_t>(real_) == std::bit_cast<uint64_t>(other.real_);
}

std::string toString(Number number, DType dtype) {
    if (dtype == DType::Bool) return number.integer() ? "true" : "false";
    if (!isFloat(dtype)) return std::to_string(number.integer());
    if (std::isnan(number.real())) return "nan";
    if (dtype == DType::Float16) {
        for (int digits = 1; digits <= 5; ++digits) {
            const std::string text = fmt::format("{:.{}g}", number.real(), digits);
            double rounded = 0;
            std::from_chars(text.data(), text.data() + text.size(), rounded);
            if (static_cast<Half>(rounded) == number.as<Half>()) return fmt::format("{}", rounded);
        }
    }
    return fmt::format("{}", number.as<float>());
}

}  // namespace sw
