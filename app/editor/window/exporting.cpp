#include "app/editor/window/exporting.h"

#include "app/pictures/graph_picture.h"
#include "core/formats/formats.h"

namespace sw::editor {

std::vector<std::string> stageExport(StagedFiles& files, const std::filesystem::path& path, const Graph& graph) {
    if (!isDrawingPath(path)) return stageGraph(graph, path, files);
    files.add(path, {encodeDrawing(graph, path)});
    return {};
}

void prepareExport(PendingExport& pending, const std::filesystem::path& path, const Graph& graph) {
    const std::vector<std::string> notes = stageGraph(graph, path, pending.files);
    double bytes = 0;
    for (const StagedFiles::Staged& file : pending.files.staged())
        bytes += static_cast<double>(std::filesystem::file_size(file.temporary));
    const Format& format = *formatNamedBy(path);
    pending.description = fmt::format("{} will be {} of {}: {}.\n", path.filename().string(), format.kind,
                                      describeBytes(bytes), format.describe(graph));
    for (const std::string& note : notes) pending.description += "\n• " + note + ".";
    if (notes.empty()) pending.description += "\nNothing had to change.";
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
