#include "core/formats/tflite/operation_import.h"

#include <algorithm>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/remembered.h"
#include "core/formats/tflite/rules.h"
#include "core/ops/constants.h"

namespace sw::tflite {

const TensorEntry& OperationImport::tensor(int k) const {
    if (!has(k)) throw Unsupported("its input {} is missing", k);
    return subgraph_.tensors[operation.inputs[k]];
}

const TensorEntry& OperationImport::result(size_t k) const {
    if (k >= operation.outputs.size()) throw Unsupported("its output {} is missing", k);
    return subgraph_.tensors[operation.outputs[k]];
}

DType OperationImport::resultType(size_t k) const {
    if (!result(k).dtype()) throw Unsupported("the type {} is not supported", result(k).type);
    return *result(k).dtype();
}

Part OperationImport::input(int k) {
    if (!tensor(k).scales.steps.empty() && !quantizationOf(tensor(k)))
        throw Unsupported("the quantization of {} is not supported here", quote(tensor(k).name));
    Part value = weights(k);
    wiresOfInputs[k] = value.wire;
    return value;
}

std::vector<Part> OperationImport::inputs() {
    std::vector<Part> all;
    all.reserve(inputCount());
    for (int k = 0; k < inputCount(); ++k) all.push_back(input(k));
    return all;
}

Part OperationImport::weights(int k, const std::vector<int>& order) {
    if (tensor(k).isVariable) throw Unsupported("it keeps state from one run to the next");
    if (!tensor(k).dtype()) throw Unsupported("the type {} is not supported", tensor(k).type);
    if (!order.empty() && order.size() != tensor(k).shape.size())
        throw Unsupported("its weights have {} axes, not {}", tensor(k).shape.size(), order.size());
    if (order.empty() || target.isWeight(operation.inputs[k])) return target.valueOf(operation.inputs[k], order);
    return add("transpose", {input(k)}, {{"order", order}});
}

std::optional<Dims> OperationImport::integers(int k) const {
    const Tensor* data = has(k) ? target.dataOf(operation.inputs[k]) : nullptr;
    if (!data || !tensor(k).dtype() || !isInteger(data->dtype()) || data->count() > mostKnownElements)
        return std::nullopt;
    Dims values;
    for (int64_t i = 0; i < data->count(); ++i)
        values.push_back(std::clamp<int64_t>(data->at(i).integer(), INT32_MIN, INT32_MAX));
    return values;
}

Dims OperationImport::requireIntegers(int k) const {
    const std::optional<Dims> values = integers(k);
    if (!values) throw Unsupported("its input {} is not a constant", quote(tensor(k).name));
    return *values;
}

int64_t OperationImport::requireInteger(int k) const {
    if (requireIntegers(k).size() != 1) throw Unsupported("its input {} is not one number", quote(tensor(k).name));
    return requireIntegers(k)[0];
}

Value OperationImport::attribute(int k, std::vector<Part>& wires) {
    if (const std::optional<Dims> values = integers(k)) return *values;
    wires.push_back(input(k));
    return "wired";
}

Value OperationImport::option(const std::string& name) {
    readOptions.insert(name);
    const OptionTable& table = optionTableOf(operation.type);
    if (table.type == operation.optionsType) return operation.options[name];
    const auto field = std::ranges::find(table.fields, name, &OptionField::name);
    return field == table.fields.end() || field->kind == OptionField::Integers ? Value() : Value(field->fallback);
}

Fields OperationImport::activation() {
    const Value code = option("activation");
    if (code.isNull() || code == 0) return {};
    if (code.integer() < 0 || code.integer() >= std::ssize(fusedActivations))
        throw Unsupported("its fused activation is not supported");
    return {{"activation", fusedActivations[code.integer()]}};
}

Fields OperationImport::withRounding(std::string_view op, const std::vector<Part>& operands, Fields attrs) const {
    const auto isQuantized = [](const Part& part) { return part.fact.quantization.has_value(); };
    const auto leading = std::ranges::find_if(operands, isQuantized);
    const std::optional<Quantization> grid = quantizationOf(result());
    const auto isOnGrid = [&](const Part& part) { return part.fact.quantization == grid; };
    if (std::ranges::count(findOperator(op)->attributes, "output_scale", &AttributeSpec::name) == 0 ||
        (leading == operands.end() && !attrs.find("weight_scales")) ||
        (op == "concat" && std::ranges::all_of(operands, isOnGrid)))
        return attrs;
    attrs.set("rounding_rule", "tflite");
    // The kernels of the last two have one scale, which the attributes must say.
    if (grid && leading != operands.end() && (!isOnGrid(*leading) || op == "softmax" || op == "normalize"))
        attrs = merged(attrs, {{"output_scale", grid->scale}, {"output_zero_point", grid->zeroPoint}});
    return attrs;
}

std::vector<Part> OperationImport::addAll(std::string_view op, const std::vector<Part>& operands, Fields attrs) {
    Node node{.id = std::string(op), .op = std::string(op), .attrs = withRounding(op, operands, std::move(attrs))};
    if (std::ranges::any_of(added, [&](const Added& earlier) { return earlier.node.id == op; }))
        node.id += "_" + std::to_string(added.size());
    std::vector<const Fact*> facts;
    for (const Part& operand : operands) {
        node.inputs.push_back(operand.wire);
        facts.push_back(operand.wire.isWired() ? &operand.fact : nullptr);
    }
    const TypedNode typed(node, facts, target.scope(),
                          fmt::format("{}/{}", operation.outputs.empty() ? 0 : operation.outputs[0], node.id));
    for (const Problem& problem : typed.findings.problems)
        if (problem.severity == Severity::Error) throw Unsupported("as our {}, it {}", op, problem.complaint);
    if (std::ssize(typed.findings.outputs) < std::max(typed.checked.outputCount, 1))
        throw Unsupported("the rank of its result is not known");
    std::vector<Part> results;
    for (int port = 0; const Fact& fact : typed.findings.outputs) results.push_back({{node.id, port++}, fact, true});
    added.push_back({std::move(node), operands});
    return results;
}

Part OperationImport::constant(const Tensor& data) {
    return add("constant", {},
               {{"dtype", toString(data.dtype())}, {"shape", data.dims()}, {"values", elementValues(data)}});
}

Part OperationImport::asResult(const Part& value, size_t k) {
    return value.fact.dtype == resultType(k) ? value : add("cast", {value}, {{"dtype", result(k).type}});
}

}  // namespace sw::tflite
