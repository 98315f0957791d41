#include "core/formats/formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cstring>
#include <set>
#include "core/formats/graph/graph_file.h"
#include "core/formats/graph/side_files.h"
#include "core/formats/onnx/hints.h"
#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/other_files.h"
#include "core/formats/pytorch/pytorch.h"
#include "core/formats/tflite/tflite.h"
#include "core/formats/weights_file.h"
#include "core/ops/operator.h"
#include "core/ops/spelling.h"
#include "core/system/system.h"
#include "core/tensor/limits.h"

namespace sw {
namespace {

Graph openOnnx(const std::filesystem::path& path) {
    requireAtMost(path, maxOnnxFileBytes, "an ONNX model");
    try {
        return onnx::importModel(onnx::readModel(path));
    } catch (const Error& error) {
        throw fileError(path, "cannot be opened as an ONNX model: {}", error.what());
    }
}

/// `key` is that of the extras in which the graph remembers the format.
std::vector<std::string> exported(const std::filesystem::path& path, std::string_view key,
                                  const std::function<std::vector<std::string>()>& stage) {
    try {
        return stage();
    } catch (const DiskFull&) {
        throw;
    } catch (const Error& error) {
        throw fileError(path, "was not exported: {}", error.what());
    } catch (const std::bad_variant_access&) {
        throw fileError(path, "was not exported: what the graph has under {} is damaged", quote(key));
    }
}

std::vector<std::string> stageOnnx(const Graph& graph, const std::filesystem::path& path, StagedFiles& files) {
    return exported(path, "onnx", [&] {
        const onnx::Model model = onnx::exportModel(graph);
        onnx::stageModel(model, path, files);
        return model.changes;
    });
}

std::string describeOnnx(const Graph& graph) {
    const onnx::Model model = onnx::exportModel(graph);
    return fmt::format("opset {}, IR version {}, {}", onnx::standardOpset(model.opsets), model.irVersion,
                       counted(std::ssize(model.operations), "node"));
}

Graph openTflite(const std::filesystem::path& path) {
    try {
        return tflite::importModel(tflite::readModel(path));
    } catch (const Error& error) {
        throw fileError(path, "cannot be opened as a TFLite model: {}", error.what());
    }
}

std::vector<std::string> stageTflite(const Graph& graph, const std::filesystem::path& path, StagedFiles& files) {
    return exported(path, "tflite", [&] {
        const tflite::Model model = tflite::exportModel(graph);
        tflite::stageModel(model, path, files);
        return model.changes;
    });
}

std::string describeTflite(const Graph& graph) {
    std::set<std::string> kinds;
    int64_t count = 0;
    for (const tflite::Subgraph& subgraph : tflite::exportModel(graph).subgraphs) {
        count += std::ssize(subgraph.operations);
        for (const tflite::Operation& operation : subgraph.operations) kinds.insert(operation.type);
    }
    return fmt::format("{} of {}", counted(count, "operator"), counted(std::ssize(kinds), "kind"));
}

Graph refusePython(const std::filesystem::path& path) {
    throw fileError(path,
                    "is Python, which Shapewire writes but does not run. Open the graph that it came from, and give "
                    "that the trained weights; or export the module to ONNX");
}

std::vector<std::string> stagePython(const Graph& graph, const std::filesystem::path& path, StagedFiles& files) {
    return exported(path, "onnx", [&] { return pytorch::stageModule(graph, path, files); });
}

std::string startOf(const std::filesystem::path& path) {
    constexpr int64_t telling = 4096;
    const InputFile file(path);
    return file.read(0, std::min(file.size(), telling));
}

/// A model's first field is its IR version, which is a small number.
bool startsAsOnnx(std::string_view start) {
    return start.size() > 2 && start[0] == '\x08' && start[1] > 0 && start[1] < ' ';
}

bool startsAsTflite(std::string_view start) {
    return start.size() > 4 && start.substr(4).starts_with("TFL3");
}

bool startsAsJson(std::string_view start) {
    const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    return first != std::string_view::npos && (start[first] == '{' || start[first] == '/');
}

Graph openGraphFile(const std::filesystem::path& path) {
    Graph graph = readGraphFile(path);
    graph.apply(attachOpaqueData(graph, path.parent_path()));
    onnx::importOpaqueNodesAgain(graph);
    graph.apply(attachTrainedWeights(graph, path.parent_path()));
    return graph;
}

std::vector<std::string> stageGraphFile(const Graph& graph, const std::filesystem::path& path, StagedFiles& files) {
    Graph stored = graph;
    stored.apply(stageSideFiles(graph, path, files));
    files.add(path, {formatGraph(stored)});
    return {};
}

/// Of the main graph and of every block. Throws Error if their data is more than the memory.
std::vector<NodePtr> nodesWithWeights(const Graph& graph) {
    std::vector<NodePtr> nodes = graph.nodes();
    for (const auto& block : graph.blocks()) std::ranges::copy(block.second->nodes(), std::back_inserter(nodes));
    std::erase_if(nodes, [](const NodePtr& node) { return !node->attachment || !node->attachment->tensor; });
    double bytes = 0;
    for (const NodePtr& node : nodes) bytes += static_cast<double>(node->attachment->tensor->byteCount());
    if (bytes > static_cast<double>(memoryLimit()))
        throw Error("the model's weights take {}, and there is {} of memory", describeBytes(bytes),
                    describeBytes(static_cast<double>(memoryLimit())));
    return nodes;
}

/// The graph file comes first.
constexpr auto formats = std::to_array<Format>({
    {"a graph file", ".json", startsAsJson, openGraphFile, stageGraphFile},
    {"an ONNX model", ".onnx", startsAsOnnx, openOnnx, stageOnnx, true, describeOnnx},
    {"a TFLite model", ".tflite", startsAsTflite, openTflite, stageTflite, true, describeTflite},
    {"a PyTorch module", ".py", [](std::string_view) { return false; }, refusePython, stagePython},
});

}  // namespace

const Format* formatNamedBy(const std::filesystem::path& path) {
    const auto* named = std::ranges::find(formats, extensionOf(path), &Format::extension);
    return named == formats.end() ? nullptr : named;
}

const Format& formatOf(const std::filesystem::path& path) {
    const std::string start = startOf(path);
    // Its first bytes are an offset, and so could look like anything.
    if (startsAsTflite(start)) return *std::ranges::find(formats, &startsAsTflite, &Format::recognises);
    if (const auto other = describeOtherFile(start, extensionOf(path))) throw fileError(path, "is {}", *other);
    for (const Format& format : formats)
        if (format.recognises(start)) return format;
    // Its reader says best what is wrong with a damaged file.
    if (const Format* named = formatNamedBy(path)) return *named;
    std::vector<std::string_view> kinds;
    for (const Format& format : formats)
        if (format.read != refusePython) kinds.push_back(format.kind);
    throw fileError(path, "is neither {}", fmt::join(kinds, " nor "));
}

bool takesGraphFile(const std::filesystem::path& path) {
    std::string start;
    try {
        start = startOf(path);
    } catch (const Error&) {
        start.clear();  // It is gone, so nothing would be lost.
    }
    return std::none_of(formats.begin() + 1, formats.end(),
                        [&](const Format& other) { return &other == formatNamedBy(path) || other.recognises(start); });
}

Graph openGraph(const std::filesystem::path& path) {
    return formatOf(path).read(path);
}

void loadWeights(const Graph& graph, const std::stop_token& stop) {
    for (const NodePtr& node : nodesWithWeights(graph)) {
        throwIfCancelled(stop);
        node->attachment->tensor->load();
    }
    if (!graph.weights()) return;
    for (const auto& entry : graph.weights()->tensors) {
        throwIfCancelled(stop);
        entry.second.load();
    }
}

std::vector<std::string> stageGraph(const Graph& graph, const std::filesystem::path& path, StagedFiles& files) {
    const std::vector<NodePtr> weights = nodesWithWeights(graph);
    std::vector<std::string> notes =
        (formatNamedBy(path) ? formatNamedBy(path) : formats.data())->stage(graph, path, files);
    for (const NodePtr& node : weights)
        if (const std::string doubt = doubtAbout(node->attachment.get()); !doubt.empty())
            notes.push_back(fmt::format("{} {} {}", node->op, quote(node->id), doubt));
    return notes;
}

std::vector<std::string> saveGraph(const Graph& graph, const std::filesystem::path& path) {
    StagedFiles files;
    std::vector<std::string> notes = stageGraph(graph, path, files);
    files.commit();
    return notes;
}

Graph throughOnnx(const Graph& graph) {
    onnx::Model model = onnx::exportModel(graph);
    onnx::takeHints(model.notes);
    const auto folder = os::makeTemporaryFolder();
    if (!folder) throw Error("a temporary folder cannot be made: {}", std::strerror(errno));
    StagedFiles files;
    onnx::stageModel(model, *folder / "model.onnx", files);
    files.commit();
    Graph read = openOnnx(*folder / "model.onnx");
    loadWeights(read);
    return read;
}

std::optional<Node> inputInPlaceOf(const Node& constant) {
    const Value& declared = onnx::rememberedOf(constant.extras)["input"];
    if (roleOf(constant) != Role::Constant || !declared.isFields()) return std::nullopt;
    // The declaration is remembered only where it differs from the constant's own type.
    const Value& shape = declared.fields().find("inferred") ? declared.fields()["shape"] : constant.attrs["shape"];
    return Node{
        .id = constant.id,
        .op = "input",
        .attrs = {
            {"dtype", constant.attrs["dtype"]}, {"shape", shape.isNull() ? "any" : shape}, {"strict_names", false}}};
}

}  // namespace sw
