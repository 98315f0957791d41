#include "core/ops/constants.h"

#include <charconv>
#include <cmath>

#include "core/ops/source_data.h"

namespace sw {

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

Value::List elementValues(const Tensor& data) {
    Value::List values;
    for (int64_t i = 0; i < data.count(); ++i) values.push_back(elementValue(data.at(i), data.dtype()));
    return values;
}

Node constantNode(const Tensor& data) {
    constexpr int64_t mostWrittenElements = 16;
    Node node{.op = "constant", .attrs = {{"dtype", toString(data.dtype())}, {"shape", data.dims()}}};
    if (const auto& quantization = data.quantization()) {
        node.attrs.append("scale", quantization->scale);
        node.attrs.append("zero_point", quantization->zeroPoint);
    }
    // A graph file's integers have 63 bits.
    if (data.count() <= mostWrittenElements && data.dtype() != DType::UInt64) {
        node.attrs.append("values", elementValues(data));
    } else {
        node.attachment = std::make_shared<const Attachment>(Attachment{data});
    }
    return node;
}

Tensor constantData(const CheckedNode& node) {
    const std::optional<Tensor> written = writtenData(node.attrs, node.attrs.integers("shape"));
    return written ? *written : *node.attachment->tensor;
}

}  // namespace sw
