#include "core/formats/onnx/constants.h"

#include "core/formats/onnx/remembered.h"
#include "core/ops/source_data.h"

namespace sw::onnx {
namespace {

constexpr int64_t mostWrittenElements = 16;

Value::List elementValues(const Tensor& data) {
    Value::List values;
    for (int64_t i = 0; i < data.count(); ++i) values.push_back(elementValue(data.at(i), data.dtype()));
    return values;
}

/// The attribute of Constant that holds such a tensor as plain numbers, if there is one.
std::string plainAttributeFor(const Tensor& data) {
    if (data.rank() > 1 || (data.dtype() != DType::Float32 && data.dtype() != DType::Int64)) return "";
    return std::string(data.dtype() == DType::Int64 ? "value_int" : "value_float") + (data.rank() == 1 ? "s" : "");
}

}  // namespace

Node constantNode(const Tensor& data) {
    Node node{.op = "constant", .attrs = {{"dtype", toString(data.dtype())}, {"shape", data.dims()}}};
    if (data.count() <= mostWrittenElements) {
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

bool isOwnTensor(const StoredTensor& tensor) {
    return tensor.data && tensor.header["dtype"] == toString(tensor.data->dtype()) && tensor.data->rank() <= maxRank;
}

std::optional<StoredTensor> constantValue(const Operation& operation) {
    if (operation.type != "Constant" || !isStandardDomain(operation.domain) || operation.attributes.size() != 1)
        return std::nullopt;
    if (!operation.inputs.empty() || operation.outputs.size() != 1) return std::nullopt;
    const auto& [name, value] = *operation.attributes.begin();
    const Fields& tagged = fieldsOf(value);
    if (name == "value" && tagged["tensor"].isFields()) return StoredTensor{tagged["tensor"].fields(), operation.data};
    const Value& numbers = !value.isFields() ? value : tagged.find("float") ? tagged["float"] : tagged["floats"];
    if (numbers.isNull() || value.isText()) return std::nullopt;
    const DType dtype = value.isFields() ? DType::Float32 : DType::Int64;
    const Tensor data = numbers.isList() ? toTensor(numbers, dtype) : Tensor::filled(dtype, {}, toNumber(numbers));
    if (name != plainAttributeFor(data)) return std::nullopt;
    return StoredTensor{{{"dtype", toString(dtype)}, {"shape", data.dims()}}, data};
}

Operation constantOperation(const StoredTensor& value, const Value& attribute, int opset) {
    const Tensor& data = *value.data;
    if (opset < 12 || attribute != plainAttributeFor(data)) {
        return {.type = "Constant", .attributes = {{"value", Fields{{"tensor", value.header}}}}, .data = data};
    }
    Value numbers = data.rank() == 0 ? elementValues(data)[0] : Value(elementValues(data));
    if (isFloat(data.dtype())) numbers = Fields{{data.rank() == 0 ? "float" : "floats", numbers}};
    return {.type = "Constant", .attributes = {{attribute.text(), numbers}}};
}

}  // namespace sw::onnx
