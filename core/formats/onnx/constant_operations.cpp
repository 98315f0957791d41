#include "core/formats/onnx/constant_operations.h"

#include "core/formats/onnx/remembered.h"

namespace sw::onnx {
namespace {

/// The attribute of Constant that holds such a tensor as plain numbers, if there is one.
std::string plainAttributeFor(const Tensor& data) {
    if (data.rank() > 1 || (data.dtype() != DType::Float32 && data.dtype() != DType::Int64)) return "";
    return std::string(data.dtype() == DType::Int64 ? "value_int" : "value_float") + (data.rank() == 1 ? "s" : "");
}

}  // namespace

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
