#include "core/formats/source_model.h"

#include <fmt/format.h>

#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/rules.h"

namespace sw {
namespace {

/// The quoted texts in a list or dictionary as Python prints it, but for those that are keys.
std::vector<std::string> textsInPython(const Value& printed) {
    const std::string_view text = printed.isText() ? printed.text() : std::string_view();
    std::vector<std::string> texts;
    for (size_t open = text.find_first_of("'\""); open < text.size();) {
        const size_t close = text.find(text[open], open + 1);
        if (close == std::string_view::npos) break;
        if (!text.substr(close + 1).starts_with(':')) texts.emplace_back(text.substr(open + 1, close - open - 1));
        open = text.find_first_of("'\"", close + 1);
    }
    return texts;
}

}  // namespace

bool isImported(const Graph& model) {
    return !onnx::rememberedOf(model.extras()).empty();
}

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

std::vector<ExporterScope> scopesOf(const Node& node) {
    const Fields& metadata = fieldsOf(onnx::rememberedOf(node.extras)["metadata"]);
    std::vector<std::string> names = textsInPython(metadata["pkg.torch.onnx.name_scopes"]);
    std::vector<std::string> kinds = textsInPython(metadata["pkg.torch.onnx.class_hierarchy"]);
    if (names.empty() && node.id.find('/') != std::string::npos) {
        for (size_t start = 0; start <= node.id.size(); start += names.back().size() + 1)
            names.push_back(node.id.substr(start, node.id.find('/', start) - start));
    }
    kinds.resize(names.size());
    std::vector<ExporterScope> scopes;
    // The last is the operation itself.
    for (size_t k = 0; k + 1 < names.size(); ++k) {
        if (names[k].empty()) continue;
        const bool repeatsOuter = k > 0 && names[k].starts_with(names[k - 1] + '.');
        scopes.push_back(
            {names[k].substr(repeatsOuter ? names[k - 1].size() + 1 : 0), kinds[k].substr(kinds[k].rfind('.') + 1)});
    }
    return scopes;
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
