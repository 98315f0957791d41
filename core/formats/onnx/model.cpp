#include "core/formats/onnx/model.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include "core/ops/constants.h"

namespace sw::onnx {
namespace {

struct ForeignType {
    int number;
    std::string_view name;
};

/// Those that the table of our own types lacks.
constexpr auto foreignTypes = std::to_array<ForeignType>({{0, "undefined"},
                                                          {8, "string"},
                                                          {14, "complex64"},
                                                          {15, "complex128"},
                                                          {23, "float4e2m1"},
                                                          {24, "float8e8m0"},
                                                          {25, "uint2"},
                                                          {26, "int2"}});

constexpr std::string_view unnamedType = "type ";

bool isPacked(DType dtype) {
    return traitsOf(dtype).bits == 4;
}

Tensor sharing(const Tensor& tensor, DType dtype, const Dims& dims) {
    const auto owner = std::make_shared<Tensor>(tensor);
    return {dtype, dims, Bytes(owner, owner->bytes())};
}

}  // namespace

int typeNumber(std::string_view name) {
    if (const auto own = parseDType(name)) return traitsOf(*own).onnx;
    int number = 0;
    if (name.starts_with(unnamedType)) std::from_chars(name.begin() + unnamedType.size(), name.end(), number);
    const auto* found = std::ranges::find(foreignTypes, name, &ForeignType::name);
    return found == foreignTypes.end() ? number : found->number;
}

std::string typeName(int64_t number) {
    if (const auto* own = std::ranges::find(dtypeTable, number, &DTypeTraits::onnx); own != dtypeTable.end())
        return std::string(own->name);
    const auto* found = std::ranges::find(foreignTypes, number, &ForeignType::number);
    return found != foreignTypes.end() ? std::string(found->name) : std::string(unnamedType) + std::to_string(number);
}

int64_t storedByteCount(DType dtype, const Dims& dims) {
    return (isPacked(dtype) ? ceilDiv(elementCount(dims), 2) : Size(elementCount(dims)) * byteSize(dtype)).number();
}

Tensor storedBytesOf(const Tensor& tensor) {
    const Dims dims{storedByteCount(tensor.dtype(), tensor.dims())};
    if (!isPacked(tensor.dtype())) return sharing(tensor, DType::UInt8, dims);
    Tensor bytes = Tensor::filled(DType::UInt8, dims, 0);
    for (int64_t i = 0; i < tensor.count(); ++i)
        bytes.bytes()[i / 2] |= (tensor.bytes()[i] & std::byte{0xF}) << (i % 2 * 4);
    return bytes;
}

Tensor fromStoredBytes(const Tensor& bytes, DType dtype, const Dims& dims) {
    if (dtype == DType::Bool) return bytes.castTo(dtype).reshaped(dims);
    if (!isPacked(dtype)) return sharing(bytes, dtype, dims);
    Tensor nibbles(dtype, {16});
    for (int bits = 0; bits < 16; ++bits) nibbles.set(bits, bits);
    Tensor tensor(dtype, dims);
    for (int64_t i = 0; i < tensor.count(); ++i)
        tensor.bytes()[i] = nibbles.bytes()[bytes.elements<uint8_t>()[i / 2] >> (i % 2 * 4) & 0xF];
    return tensor;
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
