#include "core/formats/pytorch/pytorch.h"

#include <fmt/format.h>

#include <algorithm>

#include <cstring>

#include "core/formats/pytorch/graph_code.h"
#include "core/formats/pytorch/module_file.h"
#include "core/graph/edits.h"
#include "core/io/files.h"
#include "core/io/safetensors.h"
#include "core/ops/constants.h"
#include "core/outline/exporter_notes.h"
#include "core/rewrite/channels_first.h"
#include "core/rewrite/quantize_pairs.h"

namespace sw::pytorch {
namespace {

struct Module {
    std::string text;
    std::vector<StoredTensor> tensors;
    std::set<std::string> fixedParams;
    bool isSeeded = false;
};

/// In the metadata of the weights that an export writes. A training script that saves over them leaves it out.
constexpr std::string_view exportMark = "shapewire";

Value exportMarkOf(const std::filesystem::path& weights) {
    try {
        return safetensorsMetadata(weights)[exportMark];
    } catch (const Error&) {
        return {};
    }
}

Module moduleOf(const Graph& model) {
    const Inference inference(model);
    forEachNode(model, inference, NodeOrder::SourcesFirst, [](const Place&, const NodeAt& at) {
        for (const Problem& problem : at.inference.problems(at.slot))
            if (problem.severity == Severity::Error && !problem.isEcho) throw Error("{}", at.describe(problem));
    });
    if (const std::optional<QuantizePairs> paired = withQuantizePairs(model)) return moduleOf(paired->model);
    const Graph turned = withChannelsFirst(model, inference, BlockUses::Rewrite).graph;
    const Inference turnedInference(turned);
    ExportContext context{.isImported = isImported(model)};
    ClassCode code = GraphCode(turned, turnedInference, {}, false, context).finish();
    return {moduleFile(context.classes.text(), code.text), std::move(code.tensors), std::move(context.fixedParams),
            !model.weights() && holdsLayers(inference)};
}

bool hasWiredFloats(const Graph& graph) {
    const auto isOne = [](const NodePtr& node) {
        return roleOf(*node) == Role::Constant && node->attrs["learned"] != true &&
               toJson(node->attrs["dtype"]).find("float") != std::string::npos;
    };
    return std::ranges::any_of(graph.nodes(), isOne) ||
           std::ranges::any_of(graph.blocks(), [](const auto& block) { return hasWiredFloats(*block.second); });
}

void scatterInto(Tensor& constant, const Tensor& part, const Origin& origin) {
    const int64_t each = byteSize(constant.dtype());
    const std::byte* source = part.bytes();
    for (int64_t i = 0; i < part.count(); ++i)
        std::memcpy(constant.bytes() + (origin.positionOf ? origin.positionOf(i) : i) * each, source + i * each, each);
}

/// A constant that others read too stays as it is for them.
void replaceConstant(Graph& graph, Patch& patch, const Origin& origin, const Tensor& data) {
    const Slot reader = graph.slotOf(origin.node);
    const Slot source = origin.port ? graph.sources(reader)[*origin.port].slot : reader;
    const bool isShared = origin.port && graph.consumers(source).size() > 1;
    Node constant = constantNode(data);
    constant.id = isShared ? freshId(graph, fmt::format("{}.{}", origin.node, *origin.port)) : graph.idOf(source);
    if (!isShared && roleOf(*graph.node(source)) == Role::Constant) constant.extras = graph.node(source)->extras;
    Patch own = Patch().put(constant);
    if (isShared) own.append(setInput(graph, origin.node, *origin.port, {constant.id}));
    const std::vector<Source> formerSources = isShared ? std::vector<Source>() : graph.sources(source);
    graph.apply(own);
    patch.append(std::move(own));
    for (const Source former : formerSources)
        if (graph.consumers(former.slot).empty()) patch.remove(graph.idOf(former.slot));
}

/// The module has a copy of a block's wired weights for each use, where the graph has one for all.
std::set<std::string> notesOnUntiedWeights(const Graph& model, const Module& module) {
    std::map<std::pair<std::string, std::string>, const UsePath*> firstUses;
    std::set<std::string> notes;
    for (const StoredTensor& tensor : module.tensors) {
        if (!tensor.origin) continue;
        const std::string block = blockAt(model, tensor.origin->use).value_or("");
        if (*firstUses.try_emplace({block, tensor.origin->node}, &tensor.origin->use).first->second !=
            tensor.origin->use)
            notes.insert(fmt::format(
                "each use of the block {} trains its own copy of the wired weights of {}, and those cannot be loaded "
                "back. Let that layer own its weights first",
                quote(block), quote(tensor.origin->node)));
    }
    return notes;
}

}  // namespace

bool holdsSeededWeights(const std::filesystem::path& path) {
    return exportMarkOf(path) == "seeded";
}

std::vector<std::string> stageModule(const Graph& model, const std::filesystem::path& path, StagedFiles& files) {
    const Module module = moduleOf(model);
    const std::filesystem::path weights = std::filesystem::path(path).replace_extension(".safetensors");
    std::error_code ignored;
    if ((model.weights() && std::filesystem::equivalent(weights, model.weights()->file, ignored)) ||
        (std::filesystem::exists(weights, ignored) && exportMarkOf(weights).isNull()))
        throw Error("that would overwrite the trained weights in {}. Move them, or choose another name",
                    quote(weights.string()));
    std::map<std::string, Tensor> tensors;
    for (const StoredTensor& tensor : module.tensors) tensors[tensor.name] = tensor.data;
    stageSafetensors(files, weights, tensors, {{std::string(exportMark), module.isSeeded ? "seeded" : "exported"}});
    files.add(path, {module.text});
    std::vector<std::string> notes;
    std::ranges::copy(notesOnUntiedWeights(model, module), std::back_inserter(notes));
    for (const std::string& name : module.fixedParams)
        notes.push_back(fmt::format(
            "the module takes the param {} only at its present value, since its code depends on that", quote(name)));
    return notes;
}

std::vector<StoredTensor> wiredTensorsOf(const Graph& model, bool needsAll) {
    try {
        if (needsAll || hasWiredFloats(model)) return moduleOf(model).tensors;
    } catch (const Error& error) {
        if (needsAll)
            throw Error("no layer owns weights, and there is no PyTorch module to take the names from: {}",
                        error.what());
    }
    return {};
}

Patch restoreWiredWeights(const Graph& model, const std::vector<StoredTensor>& stored,
                          const std::map<std::string, Tensor>& trained, bool needsAll) {
    // By the block, the node, the port and the use.
    std::map<std::tuple<std::string, std::string, int>, std::map<std::string, std::pair<Origin, Tensor>>> restored;
    for (const auto& [name, expected, origin] : stored) {
        const auto found = trained.find(name);
        if (!origin || (found == trained.end() && !needsAll)) continue;
        if (found == trained.end()) throw Error("the tensor {} is missing", quote(name));
        if (found->second.dims() != expected.dims() || !isFloat(found->second.dtype()))
            throw Error("{} is {}, and the model needs {}", quote(name), toString(found->second.type()),
                        toString(expected.type()));
        std::string use;
        for (const UseStep& step : origin->use) use += fmt::format("{}{}", quote(step.node), step.use);
        auto& uses = restored[{blockAt(model, origin->use).value_or(""), origin->node, origin->port.value_or(-1)}];
        const Tensor& constant = origin->constant;
        const auto [entry, isNew] = uses.try_emplace(use, *origin, Tensor(constant.dtype(), constant.dims()));
        if (isNew) std::memcpy(entry->second.second.bytes(), constant.bytes(), constant.byteCount());
        scatterInto(entry->second.second, found->second.castTo(constant.dtype()), *origin);
    }
    return inEveryGraph(model, [&](const Graph& graph, const std::string& block) {
        Graph edited = graph;
        Patch patch;
        for (const auto& [where, uses] : restored) {
            const auto& [origin, data] = uses.begin()->second;
            if (std::get<0>(where) != block) continue;
            if (std::ranges::any_of(
                    uses, [&](const auto& other) { return other.second.second != uses.begin()->second.second; }))
                throw Error(
                    "the uses of the block {} share the wired weights of {}, which were trained apart. Let that layer "
                    "own its weights",
                    quote(block), quote(origin.node));
            if (data != origin.constant) replaceConstant(edited, patch, origin, data);
        }
        return patch;
    });
}

}  // namespace sw::pytorch
