#pragma once

#include <concepts>
#include <cstdint>
#include <string>

#include "core/tensor/dtype.h"

namespace sw {

/// One element of any type, without loss: an integer (bool is 0 or 1) or a real.
class Number {
public:
    Number() = default;
    template <std::integral T>
    Number(T value) : integer_(static_cast<int64_t>(value)), real_(static_cast<double>(value)) {}
    template <std::floating_point T>
    Number(T value) : real_(value), isReal_(true) {}
    Number(Half value) : real_(static_cast<float>(value)), isReal_(true) {}
    template <typename Bits, FloatFormat Format>
    Number(SmallFloat<Bits, Format> value) : real_(static_cast<double>(value)), isReal_(true) {}

    bool isReal() const { return isReal_; }
    double real() const { return real_; }
    /// A real is truncated and saturated, and NaN gives 0. A uint64 past 63 bits wraps.
    int64_t integer() const { return isReal_ ? castTo(DType::Int64).integer_ : integer_; }

    /// Of an integer, whether it is signed or not.
    __int128_t exactInteger() const { return real_ > 0 ? __int128_t{static_cast<uint64_t>(integer_)} : integer_; }

    /// The `cast` operator's rule: float to integer truncates and saturates, integers wrap, bool is non-zero.
    Number castTo(DType dtype) const;
    /// Whether `dtype` holds this value exactly; floats hold everything.
    bool fits(DType dtype) const;

    /// As the C++ type of a dtype that already holds this value.
    template <typename T>
    T as() const {
        if constexpr (std::integral<T>) {
            return static_cast<T>(integer());
        } else {
            return static_cast<T>(real_);
        }
    }

    /// Same kind and bits, so NaN equals NaN and 0.0 differs from -0.0.
    bool operator==(const Number& other) const;

private:
    int64_t integer_ = 0;
    double real_ = 0;
    bool isReal_ = false;
};

/// The shortest text that reads back as the same value of `dtype`.
std::string toString(Number number, DType dtype);

}  // namespace sw
