#include "core/formats/onnx/node_import.h"

#include <algorithm>

#include "core/formats/onnx/rules.h"
#include "core/ops/operator.h"

namespace sw::onnx {
namespace {

[[noreturn]] void refuseValue(std::string_view attribute, const Value& value) {
    throw Unsupported("{} for {} is not supported", toBriefJson(value), quote(attribute));
}

}  // namespace

const Fact& NodeImport::fact(int input) const {
    if (!factIfKnown(input)) throw Unsupported("the type of its input {} is not known", input);
    return *facts_[input];
}

Value NodeImport::take(std::string_view attribute) {
    readAttributes_.emplace(attribute);
    const Value& value = operation.attributes[attribute];
    for (std::string_view tag : {"float", "floats", "texts"}) {
        if (value.isFields() && value.fields().find(tag)) return value.fields()[tag];
    }
    return value;
}

int64_t NodeImport::integer(std::string_view attribute, int64_t fallback) {
    const Value value = take(attribute);
    if (!value.isNull() && !value.isInteger()) refuseValue(attribute, value);
    return value.isNull() ? fallback : value.integer();
}

std::string NodeImport::text(std::string_view attribute, std::string_view fallback) {
    const Value value = take(attribute);
    if (!value.isNull() && !value.isText()) refuseValue(attribute, value);
    return value.isNull() ? std::string(fallback) : value.text();
}

Dims NodeImport::integers(std::string_view attribute) {
    const Value value = take(attribute);
    if (!value.isNull() && !(value.isList() && std::ranges::all_of(value.list(), &Value::isInteger)))
        refuseValue(attribute, value);
    return integersOf(value);
}

double NodeImport::real(std::string_view attribute, double fallback) {
    const Value value = take(attribute);
    if (!value.isNull() && !value.isNumber() && value != "inf" && value != "-inf") refuseValue(attribute, value);
    return value.isNull() ? fallback : toNumber(value).real();
}

void NodeImport::require(std::string_view attribute, const Value& value) {
    if (const Value given = take(attribute); !given.isNull() && given != value) refuseValue(attribute, given);
}

void NodeImport::ignore(std::string_view attribute) {
    if (!take(attribute).isNull()) result_.lossy = true;
}

void NodeImport::become(std::string_view op, int inputs, Fields attrs) {
    result_.op = op;
    result_.attrs = std::move(attrs);
    for (int input = 0; input < inputs; ++input) connect(input);
}

void NodeImport::connect(int input) {
    result_.inputs.push_back(input != noInput && has(input) ? input : noInput);
    readInputs_.insert(input);
}

Wire NodeImport::port(int input, const std::string& name) {
    if (!has(input)) return {};
    connect(input);
    return parts.input(name);
}

Wire NodeImport::requiredPort(int input, const std::string& name) {
    if (!has(input)) throw Unsupported("its input {} is missing", input);
    return port(input, name);
}

Wire NodeImport::partLike(std::string_view type, std::vector<Wire> inputs,
                          std::initializer_list<std::string_view> attributes, const Fields& more) {
    Operation standard{.type = std::string(type),
                       .outputs = {"result"},
                       .attributes = merged(pick(operation.attributes, attributes), more)};
    readAttributes_.insert(attributes.begin(), attributes.end());
    for (const Wire& input : inputs) standard.inputs.push_back(input.node);
    const Translation like = translate(standard, std::vector<const Fact*>(inputs.size()), newestOpset);
    std::vector<Wire> wires;
    for (const int input : like.inputs) wires.push_back(input == noInput ? Wire() : inputs[input]);
    return parts.add(like.op, like.op, std::move(wires), like.attrs);
}

void NodeImport::results(const std::vector<std::pair<std::string, Wire>>& outputs) {
    for (int k = 0; k < std::min<int>(outputCount(), outputs.size()); ++k) {
        if (!outputs[k].second.isWired() && !operation.outputs[k].empty())
            throw Unsupported("its output {} is not supported", quote(operation.outputs[k]));
        // One that is left out still takes a port, so that the later ones keep their numbers.
        parts.output(outputs[k].first, outputs[outputs[k].second.isWired() ? k : 0].second);
    }
    result_.op = "block";
    result_.block = std::make_shared<const Graph>(parts.finish());
}

void NodeImport::copy(std::string_view attribute, std::string_view name) {
    if (Value value = take(attribute); !value.isNull()) set(name, std::move(value));
}

void NodeImport::copyFlag(std::string_view attribute, std::string_view name) {
    if (operation.attributes.find(attribute)) set(name, integer(attribute, 0) != 0);
}

void NodeImport::wire(int input, std::string_view name) {
    if (!has(input)) return;
    set(name, "wired");
    connect(input);
}

void NodeImport::copyOrWire(std::string_view attribute, std::string_view name, int wiredSince) {
    if (opset >= wiredSince) {
        wire(1, name);
    } else {
        copy(attribute, name);
    }
}

Translation NodeImport::finish() {
    for (const auto& attribute : operation.attributes) {
        if (!readAttributes_.contains(attribute.first))
            throw Unsupported("its attribute {} is not supported", quote(attribute.first));
    }
    for (int input = 0; input < inputCount(); ++input) {
        if (has(input) && !readInputs_.contains(input))
            throw Unsupported("its input {} is not supported", quote(operation.inputs[input]));
    }
    while (!result_.inputs.empty() && result_.inputs.back() == noInput) result_.inputs.pop_back();
    for (const AttributeSpec& spec : findOperator(result_.op)->attributes) {
        if (result_.attrs[spec.name] == spec.fallback) result_.attrs.erase(spec.name);
    }
    return std::move(result_);
}

Value pairsOf(const Dims& flat) {
    if (flat.size() % 2 != 0) refuseValue("pads", flat);
    std::vector<Dims> pairs;
    pairs.reserve(flat.size() / 2);
    for (size_t k = 0; k < flat.size() / 2; ++k) pairs.push_back({flat[k], flat[flat.size() / 2 + k]});
    return pairs;
}

std::string_view supportedType(int64_t number) {
    const std::optional<DType> dtype = parseDType(typeName(number));
    if (!dtype) throw Unsupported("the type {} is not supported", typeName(number));
    return toString(*dtype);
}

}  // namespace sw::onnx
