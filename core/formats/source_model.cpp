#include "core/formats/source_model.h"

#include <fmt/format.h>

#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/rules.h"

namespace sw {

std::string foreignNameOf(const Graph& graph, const Wire& value) {
    const Value::List& tensors = listOf(onnx::rememberedOf(graph.find(value.node)->extras)["outputs"]);
    const Value entry = value.port < std::ssize(tensors) ? tensors[value.port] : Value();
    const Value name = entry.isFields() ? entry.fields()["name"] : entry;
    return name.isText() ? name.text() : onnx::usualTensorName(value.node, value.port);
}

std::string foreignOperatorOf(const Graph& model, const Graph& graph, const Inference& inference, Slot slot) {
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    const Value& kept = checked.is(Role::Opaque) ? node.attrs["op_type"]
                                                 : fieldsOf(onnx::rememberedOf(node.extras)["original"])["op_type"];
    if (kept.isText()) return kept.text();
    if (checked.is(Role::If)) return "If";
    if (checked.is(Role::Loop) || checked.is(Role::Scan)) return checked.is(Role::Loop) ? "Loop" : "Scan";
    if (!checked.isSound() || !(checked.is(Role::Compute) || checked.is(Role::ShapeOf)) ||
        hasErrors(inference.problems(slot)))
        return {};
    std::vector<const Fact*> facts;
    for (const Source& source : graph.sources(slot)) facts.push_back(inference.fact(source));
    int opset = onnx::newestOpset;
    for (const auto& [domain, version] : fieldsOf(onnx::rememberedOf(model.extras())["opsets"]))
        if (onnx::isStandardDomain(domain) && version.isInteger()) opset = static_cast<int>(version.integer());
    const auto fragment = onnx::tryExportNode({node, facts, inference.scope()}, opset);
    if (fragment && fragment->operations.empty()) return "Identity";
    return fragment && fragment->operations.size() == 1 ? fragment->operations[0].type : "";
}

Fields foreignAttributesOf(const Node& node) {
    Fields plain;
    for (const auto& [name, value] : fieldsOf(onnx::rememberedOf(node.extras)["attributes"])) {
        const Fields& tagged = fieldsOf(value);
        const bool isBinary = tagged.find("proto") || tagged.find("bytes");
        plain.append(name, isBinary             ? Value("a graph, or other data")
                           : tagged.size() == 1 ? tagged.begin()->second
                                                : value);
    }
    return plain;
}

std::vector<std::pair<std::string, std::string>> describeSource(const Graph& model) {
    if (!isImported(model)) return {};
    const Fields& header = onnx::rememberedOf(model.extras());
    const auto textOf = [](const Value& value) {
        return value.isText() ? value.text() : value.isNull() ? "" : toJson(value);
    };
    std::vector<std::string> opsets;
    for (const auto& [domain, version] : fieldsOf(header["opsets"]))
        opsets.push_back((onnx::isStandardDomain(domain) ? "" : domain + " ") + textOf(version));
    std::vector<std::pair<std::string, std::string>> facts{
        {"format", "ONNX, IR " + textOf(header["ir_version"])},
        {"opset", fmt::to_string(fmt::join(opsets, ", "))},
        {"producer", textOf(header["producer_name"]) + " " + textOf(header["producer_version"])},
        {"domain", textOf(header["domain"])},
        {"version", textOf(header["model_version"])},
        {"about", textOf(header["doc"])}};

    std::erase_if(facts, [](const auto& fact) { return fact.second.find_first_not_of(' ') == std::string::npos; });
    return facts;
}

const Fields& metadataOf(const Graph& model) {
    return fieldsOf(onnx::rememberedOf(model.extras())["metadata"]);
}

std::vector<std::string> classLabelsOf(const Graph& model) {
    std::vector<std::string> own;
    for (const Value& label : listOf(model.extras()["labels"]))
        own.push_back(label.isText() ? label.text() : toJson(label));
    if (!own.empty()) return own;
    for (const std::string_view key : {"names", "labels", "classes", "id2label"})
        if (auto labels = textsInPython(metadataOf(model)[key]); !labels.empty()) return labels;
    return {};
}

}  // namespace sw
