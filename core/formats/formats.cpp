#include "core/formats/formats.h"

#include "core/formats/graph/graph_file.h"
#include "core/formats/graph/side_files.h"
#include "core/formats/onnx/onnx.h"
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

}  // namespace

bool isOnnxPath(const std::filesystem::path& path) {
    return extensionOf(path) == ".onnx";
}

Graph openGraph(const std::filesystem::path& path) {
    if (isOnnxPath(path)) return openOnnx(path);
    Graph graph = readGraphFile(path);
    graph.apply(attachOpaqueData(graph, path.parent_path()));
    return graph;
}

void saveGraph(const Graph& graph, const std::filesystem::path& path) {
    if (isOnnxPath(path)) {
        saveOnnx(graph, path);
        return;
    }
    StagedFiles files;
    Graph stored = graph;
    stored.apply(stageSideFiles(graph, path, files));
    files.add(path, {formatGraph(stored)});
    files.commit();
}

}  // namespace sw
