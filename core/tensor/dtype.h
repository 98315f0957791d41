#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sw {

enum class DType : uint8_t { Float32, Float16, Int8, UInt8, Int32, Int64, Bool };

inline constexpr std::array allDTypes{DType::Float32, DType::Float16, DType::Int8, DType::UInt8,
                                      DType::Int32,   DType::Int64,   DType::Bool};

using Half = _Float16;

/// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <typename Visitor>
constexpr decltype(auto) visitDType(DType dtype, Visitor&& visitor) {
    switch (dtype) {
        case DType::Float32: return visitor(float{});
        case DType::Float16: return visitor(Half{});
        case DType::Int8: return visitor(int8_t{});
        case DType::UInt8: return visitor(uint8_t{});
        case DType::Int32: return visitor(int32_t{});
        case DType::Int64: return visitor(int64_t{});
        case DType::Bool: break;
    }
    return visitor(bool{});
}

constexpr int64_t byteSize(DType dtype) {
    return visitDType(dtype, [](auto zero) { return static_cast<int64_t>(sizeof(zero)); });
}

constexpr bool isFloat(DType dtype) {
    return dtype == DType::Float32 || dtype == DType::Float16;
}

constexpr bool isInteger(DType dtype) {
    return !isFloat(dtype) && dtype != DType::Bool;
}

/// The range of a type that is not a float.
int64_t lowestInteger(DType dtype);
int64_t highestInteger(DType dtype);

std::string_view toString(DType dtype);
std::optional<DType> parseDType(std::string_view name);

/// A stored q stands for (q - zeroPoint) * scale.
struct Quantization {
    double scale = 1;
    int64_t zeroPoint = 0;

    bool operator==(const Quantization&) const = default;
};

}  // namespace sw
