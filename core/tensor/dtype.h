#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "core/tensor/narrow_types.h"

namespace sw {

enum class DType : uint8_t {
    Float32,
    Float16,
    Int8,
    UInt8,
    Int32,
    Int64,
    Bool,
    Float64,
    BFloat16,
    Int16,
    UInt16,
    UInt32,
    UInt64,
    Int4,
    UInt4,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
};

struct DTypeTraits {
    enum Kind : uint8_t { Float, Signed, Unsigned, Boolean };

    DType dtype;
    std::string_view name;
    Kind kind;
    /// In memory an element has at least a byte to itself.
    int bits;
    /// Arithmetic on the type is done in this one, which holds all its values.
    DType computedIn;
    /// Its number in ONNX.
    int onnx;
    /// What a .npy file stores it as: itself, or the nearest type of NumPy's that holds all its values.
    DType npy = dtype;
};

// clang-format off
inline constexpr auto dtypeTable = std::to_array<DTypeTraits>({
    {DType::Float32,        "float32",        DTypeTraits::Float,    32, DType::Float32,  1},
    {DType::Float16,        "float16",        DTypeTraits::Float,    16, DType::Float32, 10},
    {DType::Int8,           "int8",           DTypeTraits::Signed,    8, DType::Int32,    3},
    {DType::UInt8,          "uint8",          DTypeTraits::Unsigned,  8, DType::Int32,    2},
    {DType::Int32,          "int32",          DTypeTraits::Signed,   32, DType::Int32,    6},
    {DType::Int64,          "int64",          DTypeTraits::Signed,   64, DType::Int64,    7},
    {DType::Bool,           "bool",           DTypeTraits::Boolean,   1, DType::Bool,     9},
    {DType::Float64,        "float64",        DTypeTraits::Float,    64, DType::Float64, 11},
    {DType::BFloat16,       "bfloat16",       DTypeTraits::Float,    16, DType::Float32, 16, DType::Float32},
    {DType::Int16,          "int16",          DTypeTraits::Signed,   16, DType::Int32,    5},
    {DType::UInt16,         "uint16",         DTypeTraits::Unsigned, 16, DType::Int32,    4},
    {DType::UInt32,         "uint32",         DTypeTraits::Unsigned, 32, DType::Int64,   12},
    {DType::UInt64,         "uint64",         DTypeTraits::Unsigned, 64, DType::UInt64,  13},
    {DType::Int4,           "int4",           DTypeTraits::Signed,    4, DType::Int32,   22, DType::Int8},
    {DType::UInt4,          "uint4",          DTypeTraits::Unsigned,  4, DType::Int32,   21, DType::UInt8},
    {DType::Float8E4M3FN,   "float8e4m3fn",   DTypeTraits::Float,     8, DType::Float32, 17, DType::Float16},
    {DType::Float8E4M3FNUZ, "float8e4m3fnuz", DTypeTraits::Float,     8, DType::Float32, 18, DType::Float16},
    {DType::Float8E5M2,     "float8e5m2",     DTypeTraits::Float,     8, DType::Float32, 19, DType::Float16},
    {DType::Float8E5M2FNUZ, "float8e5m2fnuz", DTypeTraits::Float,     8, DType::Float32, 20, DType::Float16},
});
// clang-format on

constexpr const DTypeTraits& traitsOf(DType dtype) {
    return dtypeTable[static_cast<size_t>(dtype)];
}

inline constexpr auto allDTypes = [] {
    std::array<DType, dtypeTable.size()> all{};
    for (size_t k = 0; k < all.size(); ++k) all[k] = dtypeTable[k].dtype;
    return all;
}();

/// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <typename Visitor>
constexpr decltype(auto) visitDType(DType dtype, Visitor&& visitor) {
    switch (dtype) {
        case DType::Float32: return visitor(float{});
        case DType::Float16: return visitor(Half{});
        case DType::Float64: return visitor(double{});
        case DType::BFloat16: return visitor(BFloat16Bits{});
        case DType::Float8E4M3FN: return visitor(Float8E4M3FNBits{});
        case DType::Float8E4M3FNUZ: return visitor(Float8E4M3FNUZBits{});
        case DType::Float8E5M2: return visitor(Float8E5M2Bits{});
        case DType::Float8E5M2FNUZ: return visitor(Float8E5M2FNUZBits{});
        case DType::Int4:
        case DType::Int8: return visitor(int8_t{});
        case DType::UInt4:
        case DType::UInt8: return visitor(uint8_t{});
        case DType::Int16: return visitor(int16_t{});
        case DType::UInt16: return visitor(uint16_t{});
        case DType::Int32: return visitor(int32_t{});
        case DType::UInt32: return visitor(uint32_t{});
        case DType::Int64: return visitor(int64_t{});
        case DType::UInt64: return visitor(uint64_t{});
        case DType::Bool: break;
    }
    return visitor(bool{});
}

constexpr int64_t byteSize(DType dtype) {
    return (traitsOf(dtype).bits + 7) / 8;
}
constexpr bool isFloat(DType dtype) {
    return traitsOf(dtype).kind == DTypeTraits::Float;
}
constexpr bool isSigned(DType dtype) {
    return traitsOf(dtype).kind == DTypeTraits::Signed;
}
constexpr bool isInteger(DType dtype) {
    return !isFloat(dtype) && dtype != DType::Bool;
}
constexpr DType widened(DType dtype) {
    return traitsOf(dtype).computedIn;
}

/// The float in which what is not whole is computed from values of `dtype`.
constexpr DType realTypeFor(DType dtype) {
    return dtype == DType::Float64 ? dtype : DType::Float32;
}

/// The range of a type that is not a float.
constexpr int64_t lowestInteger(DType dtype) {
    return isSigned(dtype) ? INT64_MIN >> (64 - traitsOf(dtype).bits) : 0;
}
constexpr uint64_t highestInteger(DType dtype) {
    return UINT64_MAX >> (64 - traitsOf(dtype).bits) >> (isSigned(dtype) ? 1 : 0);
}

constexpr std::string_view toString(DType dtype) {
    return traitsOf(dtype).name;
}
std::optional<DType> parseDType(std::string_view name);

/// How a backend or a format lists the types that it has.
class DTypeSet {
public:
    constexpr DTypeSet(std::initializer_list<DType> members) {
        for (const DType dtype : members) bits_ |= 1U << static_cast<unsigned>(dtype);
    }

    constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<unsigned>(dtype) & 1) != 0; }
    constexpr DTypeSet operator|(DTypeSet other) const {
        other.bits_ |= bits_;
        return other;
    }

private:
    uint32_t bits_ = 0;
};

/// A stored q stands for (q - zeroPoint) * scale. core/ops/quantization.h spreads the same rule over axes and blocks.
struct Quantization {
    double scale = 1;
    int64_t zeroPoint = 0;

    bool operator==(const Quantization&) const = default;
};

}  // namespace sw
