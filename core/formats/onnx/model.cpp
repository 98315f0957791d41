#include "core/formats/onnx/model.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace sw::onnx {
namespace {

/// By ONNX's number.
constexpr std::array<std::string_view, 27> typeNames{
    "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
    "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
    "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};

constexpr std::string_view unnamedType = "type ";

}  // namespace

int typeNumber(std::string_view name) {
    int number = 0;
    if (name.starts_with(unnamedType)) std::from_chars(name.begin() + unnamedType.size(), name.end(), number);
    const auto* found = std::ranges::find(typeNames, name);
    return found == typeNames.end() ? number : static_cast<int>(found - typeNames.begin());
}

std::string typeName(int64_t number) {
    const bool isNamed = number >= 0 && number < std::ssize(typeNames);
    return isNamed ? std::string(typeNames[number]) : std::string(unnamedType) + std::to_string(number);
}

Value elementValue(Number number, DType dtype) {
    if (dtype == DType::Bool) return number.integer() != 0;
    if (!isFloat(dtype)) return number.integer();
    const Number stored = number.castTo(dtype);
    const std::string text = toString(stored, dtype);
    if (!std::isfinite(stored.real())) return text;
    double shortest = 0;
    std::from_chars(text.data(), text.data() + text.size(), shortest);
    // Rounding twice, through a double, could land on a neighbour.
    return Number(shortest).castTo(dtype) == stored ? shortest : stored.real();
}

Value floatAttribute(double number) {
    return Fields{{"float", elementValue(number, DType::Float32)}};
}

Value floatsAttribute(const std::vector<double>& numbers) {
    Value::List list;
    for (double number : numbers) list.push_back(elementValue(number, DType::Float32));
    return Fields{{"floats", std::move(list)}};
}

}  // namespace sw::onnx
