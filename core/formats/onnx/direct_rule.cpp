#include "core/formats/onnx/direct_rule.h"
#include <algorithm>

namespace sw::onnx {
namespace {

Value spelledForOnnx(const Value& value, AttributeType type) {
    if (type == AttributeType::Real) return floatAttribute(toNumber(value).real());
    if (type != AttributeType::Reals)
        return value.isBool() ? Value(value.boolean() ? 1 : 0) : value.isWhole() ? Value(value.integer()) : value;
    std::vector<double> numbers;
    for (const Value& each : value.list()) numbers.push_back(each.real());
    return floatsAttribute(numbers);
}

}  // namespace

bool DirectRule::fits(const Attributes& attrs) const {
    return std::ranges::all_of(fixed, [&](const auto& entry) { return attrs[entry.first] == entry.second; });
}

void DirectRule::importOperation(NodeImport& node) const {
    node.become(op, 0, fixed);
    for (const int input : ports) node.connect(input);
    const std::vector<AttributeSpec>& specs = findOperator(op)->attributes;
    for (const Attribute& attribute : attributes) {
        Value value = node.take(attribute.theirs);
        if (value.isNull()) value = attribute.usual;
        if (const auto word = std::ranges::find(attribute.words, value, &Word::theirs); word != attribute.words.end())
            value = word->ours;
        if (value.isInteger() &&
            std::ranges::find(specs, attribute.ours, &AttributeSpec::name)->type == AttributeType::Bool)
            value = value != 0;
        if (!value.isNull()) node.set(attribute.ours, value);
    }
    for (const Operand& operand : operands) node.wire(operand.input, operand.ours);
    if (alsoImport) alsoImport(node);
}

Symbols DirectRule::exportNode(NodeExport& node) const {
    node.need(since);
    Symbols inputs;
    const auto place = [&](int input, const Symbol& symbol) {
        inputs.resize(std::max<size_t>(inputs.size(), input + 1));
        inputs[input] = symbol;
    };
    for (int port = 0; const int input : ports) place(input, node.input(port++));
    for (const Operand& operand : operands) {
        const bool isWired = node.attrs.isWired(operand.ours);
        const Fact* wired = isWired ? node.factIfKnown(node.portOf(operand.ours)) : nullptr;
        const Symbol symbol = node.operand(operand.ours, operand.dtype);
        if (!operand.isVector || symbol.name.empty() || (isWired && (!wired || wired->rank() == 1)))
            place(operand.input, symbol);
        else
            place(operand.input,
                  isWired ? node.reshape(symbol, {1}) : node.integers({node.attrs.integer(operand.ours)}));
    }
    Fields written;
    for (const Attribute& attribute : attributes) {
        const AttributeSpec& spec = node.specOf(attribute.ours);
        Value value = node.attrs[attribute.ours];
        if (value.isNull() || (attribute.usual.isNull() && value == spec.fallback)) continue;
        if (const auto word = std::ranges::find(attribute.words, value, &Word::ours); word != attribute.words.end()) {
            node.need(word->since);
            value = word->theirs;
        }
        value = spelledForOnnx(value, spec.type);
        if (value == attribute.usual) continue;
        node.need(attribute.since);
        written.set(attribute.theirs, value);
    }
    if (alsoExport) alsoExport(node, written, inputs);
    return node.append({.type = std::string(type), .attributes = std::move(written)}, inputs, node.resultTypes());
}

std::vector<DirectRule::Word> typeWords() {
    std::vector<DirectRule::Word> words;
    for (const DTypeTraits& row : dtypeTable) words.push_back({row.onnx, row.name});
    return words;
}

}  // namespace sw::onnx
