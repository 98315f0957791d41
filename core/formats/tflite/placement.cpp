#include "core/formats/tflite/placement.h"

#include <algorithm>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/remembered.h"

namespace sw::tflite {
namespace {

void requireDeclaredTypes(const OperationImport& imported, const Parts& results) {
    if (results.size() != imported.operation.outputs.size())
        throw Unsupported("it has {} outputs, not {}", imported.operation.outputs.size(), results.size());
    for (size_t k = 0; k < results.size(); ++k) {
        const TensorEntry& declared = imported.result(k);
        const Fact& fact = results[k].fact;
        if (fact.dtype != imported.resultType(k) || fact.quantization != quantizationOf(declared) ||
            (!fact.quantization && !declared.scales.steps.empty()))
            throw Unsupported("it would give {}, and the file has another type or scale for {}", toString(fact),
                              quote(declared.name));
    }
}

/// The values from outside, each once.
Parts outerOperandsOf(const OperationImport& imported) {
    Parts outer;
    for (const OperationImport::Added& added : imported.added)
        for (const Part& operand : added.operands)
            if (!operand.isInner && operand.wire.isWired() && std::ranges::count(outer, operand.wire, &Part::wire) == 0)
                outer.push_back(operand);
    return outer;
}

/// For each of the operation's inputs: a port, null, or the tensor itself. Null if one is none of those.
Value inputsAmong(const OperationImport& imported, const Parts& ports) {
    Value::List inputs;
    for (int k = 0; k < imported.inputCount(); ++k) {
        const auto read = imported.wiresOfInputs.find(k);
        const auto port =
            read == imported.wiresOfInputs.end() ? ports.end() : std::ranges::find(ports, read->second, &Part::wire);
        if (!imported.has(k))
            inputs.emplace_back();
        else if (port != ports.end())
            inputs.emplace_back(port - ports.begin());
        else if (imported.tensor(k).isVariable)
            inputs.emplace_back(variableFields(imported.tensor(k), imported.operation.inputs[k]));
        else if (const TensorEntry& tensor = imported.tensor(k);
                 tensor.data && tensor.dtype() && tensor.data->count() <= mostKnownElements)
            inputs.emplace_back(tensorFields(tensor));
        else
            return {};
    }
    return inputs;
}

Node blockUseFor(OperationImport& imported, const Parts& ports, const Parts& results) {
    std::vector<Node> nodes;
    for (size_t k = 0; k < ports.size(); ++k) nodes.push_back({fmt::format("input_{}", k), "input"});
    for (const auto& [node, operands] : imported.added) {
        nodes.push_back(node);
        for (size_t k = 0; k < operands.size(); ++k)
            if (!operands[k].isInner && operands[k].wire.isWired())
                nodes.back().inputs[k] = {
                    nodes[std::ranges::find(ports, operands[k].wire, &Part::wire) - ports.begin()].id};
    }
    for (size_t k = 0; k < results.size(); ++k)
        nodes.push_back({fmt::format("output_{}", k), "output", {results[k].wire}});
    Node use{.op = "block", .attrs = {{"name", imported.target.addBlock(imported.operation.type, nodes)}}};
    for (const Part& port : ports) use.inputs.push_back(port.wire);
    return use;
}

Placement placedOpenly(const OperationImport& imported, const Parts& results, const std::string& id,
                       const std::function<std::string(const std::string&)>& freshId) {
    Placement placed;
    std::map<std::string, std::string> ids;
    for (const auto& [node, operands] : imported.added) {
        Node& added = placed.nodes.emplace_back(node);
        added.id = ids[node.id] = placed.nodes.size() == imported.added.size() ? id : freshId(id + "_" + node.id);
        for (size_t k = 0; k < operands.size(); ++k)
            if (operands[k].isInner) added.inputs[k].node = ids.at(operands[k].wire.node);
    }
    for (const Part& result : results) placed.results.push_back({ids.at(result.wire.node), result.wire.port});
    return placed;
}

}  // namespace

Placement place(OperationImport& imported, const Parts& results, ImportRule::Memory memory, const std::string& id,
                const std::function<std::string(const std::string&)>& freshId) {
    requireDeclaredTypes(imported, results);
    const bool isOneNode = imported.added.size() == 1;
    Parts ports = isOneNode ? imported.added[0].operands : outerOperandsOf(imported);
    const Value inputs =
        imported.staysOpen || (isOneNode && memory == ImportRule::Implied) ? Value() : inputsAmong(imported, ports);
    Placement placed;
    if (isOneNode || inputs.isNull()) {
        placed = placedOpenly(imported, results, id, freshId);
        ports = imported.added.back().operands;
    } else {
        placed.nodes = {blockUseFor(imported, ports, results)};
        placed.nodes[0].id = id;
        for (int port = 0; port < std::ssize(results); ++port) placed.results.push_back({id, port});
    }
    Fields original{{"op_type", imported.operation.type}};
    Fields options = keptOptions(imported.operation, imported.target);
    if (inputs.isNull())
        for (const std::string& name : imported.readOptions) options.erase(name);
    else
        original.append("inputs", inputs);
    if (!options.empty()) original.append("attributes", options);
    const bool hasState =
        std::ranges::any_of(listOf(inputs), [](const Value& input) { return fieldsOf(input).find("variable"); });
    if (hasState) original.append("has_state", true);
    std::vector<const Fact*> facts;
    for (const Part& port : ports) facts.push_back(port.wire.isWired() ? &port.fact : nullptr);
    original.append("digest", digestOf(placed.nodes.back(), facts, imported.target.scope(), hasState));
    placed.remembered = merged(imported.remembered, {{"original", original}});
    return placed;
}

Fields keptOptions(const Operation& operation, ImportTarget& target) {
    const std::vector<OptionField>& known = optionTable(operation.optionsType).fields;
    Fields kept;
    for (const auto& [name, value] : operation.options) {
        const auto field = std::ranges::find(known, name, &OptionField::name);
        if (namesSubgraph(name))
            kept.append(name, target.subgraph(value.integer()));
        else if (field == known.end() || value != field->fallback)
            kept.append(name, value);
    }
    return kept;
}

Fields variableFields(const TensorEntry& tensor, int index) {
    return merged(tensorFields(tensor), {{"variable", index}});
}

}  // namespace sw::tflite
