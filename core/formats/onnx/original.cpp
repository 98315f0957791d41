#include "core/formats/onnx/original.h"

#include "core/formats/onnx/remembered.h"

namespace sw::onnx {
namespace {

Value dtypesOf(std::span<const Fact* const> facts) {
    Value::List names;
    for (const Fact* fact : facts) names.push_back(fact ? Value(fact->typeName()) : Value());
    return names;
}

bool exportsAlike(const Operation& operation, const Value::List& inputs, const TypedNode& node, int opset) {
    const std::optional<Fragment> fragment = tryExportNode(node, opset);
    const auto ports = fragment ? portsIfPlain(*fragment, node, opset) : std::nullopt;
    if (!ports || fragment->operations[0].type != operation.type || !isStandardDomain(operation.domain)) return false;
    Value::List exported;
    for (int port : *ports) exported.push_back(port == noInput ? Value() : Value(port));
    exported.resize(std::max(exported.size(), inputs.size()));
    return exported == inputs;
}

/// Our own export of these takes several nodes, and runtimes know a quantized model by them. So they are written back
/// in any opset that has them in the same form.
bool survivesInOpset(const Fields& original, int opset) {
    constexpr int firstWithMoreTypes = 19;
    static const Fields firstOpsets{
        {"Cast", 9},         {"CastLike", 15},      {"QuantizeLinear", 13},       {"DequantizeLinear", 13},
        {"QLinearConv", 10}, {"QLinearMatMul", 10}, {"DynamicQuantizeLinear", 11}};
    const std::string& type = original["op_type"].text();
    const int64_t written = original["opset"].integer();
    if (!firstOpsets.find(type) || opset >= written) return firstOpsets.find(type) != nullptr;
    const bool isPlainCast =
        type.starts_with("Cast") && pick(fieldsOf(original["attributes"]), {"saturate", "round_mode"}).empty();
    return opset >= firstOpsets[type].integer() && (written < firstWithMoreTypes || isPlainCast);
}

}  // namespace

Value rememberOriginal(const Operation& operation, std::span<const Fact* const> facts, const Translation& translation,
                       const TypedNode& node, int opset) {
    // Each is a port of the node, or the name of a tensor that has no effect.
    Value::List inputs;
    for (const std::string& name : operation.inputs) inputs.push_back(name.empty() ? Value() : Value(name));
    for (int port = 0; int input : translation.inputs) {
        if (input != noInput) inputs[input] = port;
        ++port;
    }
    const size_t own = std::min<size_t>(node.checked.outputCount, operation.outputs.size());
    const std::vector<std::string> spare(operation.outputs.begin() + static_cast<ptrdiff_t>(own),
                                         operation.outputs.end());
    if (!translation.lossy && spare.empty() && exportsAlike(operation, inputs, node, opset)) return {};
    Fields original{{"op_type", operation.type}, {"opset", opset}, {"inputs", inputs}, {"dtypes", dtypesOf(facts)}};
    if (!operation.domain.empty()) original.append("domain", operation.domain);
    if (!operation.attributes.empty()) original.append("attributes", operation.attributes);
    if (!spare.empty()) original.append("unused_outputs", spare);
    if (std::ssize(operation.outputs) < node.checked.outputCount)
        original.append("output_count", operation.outputs.size());
    return original;
}

std::optional<Operation> recallOriginal(const TypedNode& node, const std::vector<std::string>& inputs,
                                        const FactLookup& factOf, int opset) {
    const Fields& original = fieldsOf(rememberedOf(node.node.extras)["original"]);
    const std::string domain = original["domain"].isText() ? original["domain"].text() : "";
    if (original.empty() ||
        (original["opset"] != opset && isStandardDomain(domain) && !survivesInOpset(original, opset)))
        return std::nullopt;
    Operation operation{
        .type = original["op_type"].text(), .attributes = fieldsOf(original["attributes"]), .domain = domain};
    std::vector<int> ports;
    std::vector<const Fact*> facts;
    for (const Value& input : original["inputs"].list()) {
        const bool isPort = input.isInteger() && input.integer() >= 0 && input.integer() < std::ssize(inputs);
        ports.push_back(isPort ? static_cast<int>(input.integer()) : noInput);
        operation.inputs.push_back(isPort ? inputs[ports.back()] : input.isText() ? input.text() : "");
        facts.push_back(isPort ? node.inputs[ports.back()] : factOf(operation.inputs.back()));
        if (input.isText() && !facts.back()) return std::nullopt;
    }
    // Some rules look at which outputs are there.
    operation.outputs.resize(original["output_count"].isInteger()
                                 ? std::clamp<int64_t>(original["output_count"].integer(), 0, node.checked.outputCount)
                                 : node.checked.outputCount + listOf(original["unused_outputs"]).size());
    const Value::List& names = listOf(rememberedOf(node.node.extras)["outputs"]);
    for (size_t k = 0; k < std::min<size_t>(node.checked.outputCount, operation.outputs.size()); ++k)
        if (k >= names.size() || names[k] != "") operation.outputs[k] = "output";
    const auto isAsBefore = [](const Value& now, const Value& then) {
        return now == then || now.isNull() || then.isNull();
    };
    if (!std::ranges::equal(dtypesOf(facts).list(), listOf(original["dtypes"]), isAsBefore) ||
        !importsAs(operation, ports, facts, node, opset))
        return std::nullopt;
    operation.outputs.clear();
    for (const Value& name : listOf(original["unused_outputs"])) operation.outputs.push_back(name.text());
    return operation;
}

}  // namespace sw::onnx
