#include "core/formats/source_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/operators/quantized.h"
#include "core/formats/onnx/opset_choice.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/rules.h"
#include "core/formats/tflite/remembered.h"
#include "core/rewrite/rewriter.h"

namespace sw {

namespace {

const Fields& originalOf(const Node& node) {
    return fieldsOf(sourceNotesOf(node.extras)["original"]);
}

bool isFromTflite(const Graph& model) {
    return sourceKeyOf(model.extras()) == tflite::extrasKey;
}

std::string shownText(const Value& value) {
    return value.isText() ? value.text() : value.isNull() ? "" : toJson(value);
}

using Lines = std::vector<std::pair<std::string, std::string>>;

Lines describeOnnxSource(const Fields& header) {
    std::vector<std::string> opsets;
    for (const auto& [domain, version] : fieldsOf(header["opsets"]))
        opsets.push_back((onnx::isStandardDomain(domain) ? "" : domain + " ") + shownText(version));
    return {{"format", "ONNX, IR " + shownText(header["ir_version"])},
            {"opset", fmt::to_string(fmt::join(opsets, ", "))},
            {"producer", shownText(header["producer_name"]) + " " + shownText(header["producer_version"])},
            {"domain", shownText(header["domain"])},
            {"version", shownText(header["model_version"])},
            {"about", shownText(header["doc"])}};
}

Lines describeTfliteSource(const Fields& header) {
    std::vector<std::string> keys;
    for (const Value& signature : listOf(header["signatures"])) keys.push_back(shownText(fieldsOf(signature)["key"]));
    return {{"format", "TFLite"},
            {"about", shownText(header["description"])},
            {"signatures", fmt::to_string(fmt::join(keys, ", "))}};
}

/// Empty if it cannot be said in that opset.
std::optional<onnx::Fragment> fragmentOf(const NodeAt& at, int opset) {
    return onnx::tryExportNode({at.node(), at.inputFacts(), at.inference.scope()}, opset);
}

}  // namespace

bool isSealed(const Node& node) {
    return !originalOf(node).empty() && roleOf(node) == Role::Block;
}

std::vector<std::string> aliasesOf(const Node& port) {
    std::vector<std::string> names;
    for (const auto& alias : fieldsOf(sourceNotesOf(port.extras)["aliases"])) names.push_back(shownText(alias.second));
    return names;
}

std::string foreignOperatorOf(const Graph& model, const Graph& graph, const Inference& inference, Slot slot) {
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    if (isFromTflite(model) && !checked.is(Role::Opaque))
        return shownText(tflite::originalOf({graph, inference, slot})["op_type"]);
    const Value& kept = checked.is(Role::Opaque) ? node.attrs["op_type"] : originalOf(node)["op_type"];
    if (kept.isText()) return kept.text();
    if (checked.is(Role::If)) return "If";
    if (checked.is(Role::Loop) || checked.is(Role::Scan)) return checked.is(Role::Loop) ? "Loop" : "Scan";
    if (!checked.isSound() || !(checked.is(Role::Compute) || checked.is(Role::ShapeOf)) ||
        hasErrors(inference.problems(slot)))
        return {};
    const auto fragment = fragmentOf({graph, inference, slot}, onnx::plannedOpsetOf(model));
    if (fragment && fragment->operations.empty()) return "Identity";
    return fragment && fragment->operations.size() == 1 ? fragment->operations[0].type : "";
}

Fields foreignAttributesOf(const Node& node) {
    Fields plain;
    for (const auto& [name, value] : fieldsOf(sourceNotesOf(node.extras)["attributes"])) {
        const Fields& tagged = fieldsOf(value);
        const bool isBinary = tagged.find("proto") || tagged.find("bytes") || tagged.find("hex");
        plain.append(name, isBinary             ? Value("a graph, or other data")
                           : tagged.size() == 1 ? tagged.begin()->second
                                                : value);
    }
    return plain;
}

Dialect dialectOf(const Graph& model) {
    return {.isSealed = isSealed,
            .hasOperatorFor =
                [opset = onnx::plannedOpsetOf(model), isTflite = isFromTflite(model)](const NodeAt& at) {
                    if (isTflite)
                        return at.node().attrs["mode"].isText() && at.node().attrs["mode"].text().starts_with("gelu");
                    const std::optional<onnx::Fragment> fragment = fragmentOf(at, opset);
                    return fragment && fragment->operations.size() <= 1;
                },
            .attributesOf =
                [](const Node& node) {
                    if (!isSealed(node)) return fieldsOf(sourceNotesOf(node.extras)["attributes"]);
                    return merged(pick(originalOf(node), {"op_type"}), fieldsOf(originalOf(node)["attributes"]));
                }};
}

std::vector<Wire> resultQuantizationOf(const Graph& model, const Node& node) {
    const auto block = node.attrs["name"].isText() && isSealed(node) ? model.blocks().find(node.attrs["name"].text())
                                                                     : model.blocks().end();
    std::vector<Wire> wires;
    if (block == model.blocks().end()) return wires;
    for (size_t port = 0; const Slot input : nodesWithRole(*block->second, Role::Input)) {
        const std::string& id = block->second->idOf(input);
        if (port < node.inputs.size() && (id == onnx::resultScalePort || id == onnx::resultZeroPointPort))
            wires.push_back(node.inputs[port]);
        ++port;
    }
    return wires;
}

void forgetForeignNames(Node& node, bool ofValues) {
    Fields remembered = sourceNotesOf(node.extras);
    if (remembered.empty()) return;
    remembered.erase("name");
    if (ofValues) remembered.erase("outputs");
    if (ofValues) remembered.erase("aliases");
    node.extras.set(sourceKeyOf(node.extras), std::move(remembered));
}

Fields joinedExtras(const Fields& first, const Fields& second) {
    Fields joined = merged(merged(pick(second, {tflite::extrasKey}), first), pick(second, {"labels"}));
    const Fields& added = onnx::rememberedOf(second);
    if (added.empty()) return joined;
    Fields header = merged(added, onnx::rememberedOf(first));
    Fields opsets = fieldsOf(header["opsets"]);
    for (const auto& [domain, version] : fieldsOf(added["opsets"]))
        if (!opsets[domain].isInteger() || (version.isInteger() && version.integer() > opsets[domain].integer()))
            opsets.set(domain, version);
    header.set("opsets", opsets);
    if (header["ir_version"].isInteger() && added["ir_version"].isInteger())
        header.set("ir_version", std::max(header["ir_version"].integer(), added["ir_version"].integer()));
    if (added.find("metadata"))
        header.set("metadata", merged(fieldsOf(header["metadata"]), fieldsOf(added["metadata"])));
    joined.set("onnx", std::move(header));
    return joined;
}

std::vector<std::pair<std::string, std::string>> describeSource(const Graph& model) {
    if (!isImported(model)) return {};
    Lines facts = (isFromTflite(model) ? describeTfliteSource : describeOnnxSource)(sourceNotesOf(model.extras()));
    std::erase_if(facts, [](const auto& fact) { return fact.second.find_first_not_of(' ') == std::string::npos; });
    return facts;
}

Fields metadataOf(const Graph& model) {
    const Fields& kept = fieldsOf(sourceNotesOf(model.extras())["metadata"]);
    if (!isFromTflite(model)) return kept;
    Fields shown;
    for (const auto& [name, value] : kept) {
        // Texts are padded with zeros, and the rest are FlatBuffers of their own.
        const std::string text = value.isText() ? value.text().substr(0, value.text().find_last_not_of('\0') + 1) : "";
        shown.append(name, value.isText() && text.find('\0') == std::string::npos ? text : "binary data");
    }
    return shown;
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
