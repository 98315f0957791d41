#include "core/formats/formats.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/formats/graph/graph_file.h"
#include "core/formats/graph/side_files.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/other_files.h"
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

void saveOnnx(const Graph& graph, const std::filesystem::path& path) {
    try {
        onnx::writeModel(onnx::exportModel(graph), path);
    } catch (const Error& error) {
        throw fileError(path, "was not exported: {}", error.what());
    } catch (const std::bad_variant_access&) {
        throw fileError(path, R"(was not exported: what the graph has under "onnx" is damaged)");
    }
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

bool startsAsJson(std::string_view start) {
    const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    return first != std::string_view::npos && (start[first] == '{' || start[first] == '/');
}

Graph openGraphFile(const std::filesystem::path& path) {
    Graph graph = readGraphFile(path);
    graph.apply(attachOpaqueData(graph, path.parent_path()));
    onnx::importOpaqueNodesAgain(graph);
    return graph;
}

void saveGraphFile(const Graph& graph, const std::filesystem::path& path) {
    StagedFiles files;
    Graph stored = graph;
    stored.apply(stageSideFiles(graph, path, files));
    files.add(path, {formatGraph(stored)});
    files.commit();
}

/// The graph file comes first.
constexpr auto formats = std::to_array<Format>({
    {"a graph file", ".json", startsAsJson, openGraphFile, saveGraphFile},
    {"an ONNX model", ".onnx", startsAsOnnx, openOnnx, saveOnnx},
});

}  // namespace

const Format* formatNamedBy(const std::filesystem::path& path) {
    const auto* named = std::ranges::find(formats, extensionOf(path), &Format::extension);
    return named == formats.end() ? nullptr : named;
}

const Format& formatOf(const std::filesystem::path& path) {
    const std::string start = startOf(path);
    if (const auto other = describeOtherFile(start, extensionOf(path))) throw fileError(path, "is {}", *other);
    for (const Format& format : formats)
        if (format.recognises(start)) return format;
    // Its reader says best what is wrong with a damaged file.
    if (const Format* named = formatNamedBy(path)) return *named;
    std::vector<std::string_view> kinds;
    for (const Format& format : formats) kinds.push_back(format.kind);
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

void saveGraph(const Graph& graph, const std::filesystem::path& path) {
    (formatNamedBy(path) ? formatNamedBy(path) : formats.data())->write(graph, path);
}

}  // namespace sw
