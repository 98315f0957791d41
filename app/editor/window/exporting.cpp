#include "app/editor/window/exporting.h"

#include "app/pictures/graph_picture.h"
#include "core/formats/formats.h"

namespace sw::editor {

std::vector<std::string> stageExport(StagedFiles& files, const std::filesystem::path& path, const Graph& graph) {
    if (!isDrawingPath(path)) return stageGraph(graph, path, files);
    files.add(path, {encodeDrawing(graph, path)});
    return {};
}

std::vector<std::string> exportFiles(const std::filesystem::path& path, const Staging& stage,
                                     const std::stop_token& stop) {
    // Staging a graph file may make this folder.
    const std::filesystem::path weights = std::filesystem::path(path).replace_extension(".weights");
    std::error_code ignored;
    const bool hadWeights = std::filesystem::exists(weights, ignored);
    try {
        StagedFiles files;
        std::vector<std::string> notes = stage(files, path);
        throwIfCancelled(stop);
        files.commit();
        return notes;
    } catch (const std::exception&) {
        if (!hadWeights) std::filesystem::remove(weights, ignored);
        throw;
    }
}

}  // namespace sw::editor
