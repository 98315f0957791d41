#include "app/editor/window/exporting.h"

#include <QFile>
#include <QTemporaryDir>

#include "app/pictures/graph_picture.h"
#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/graph/side_files.h"

namespace sw::editor {
namespace {

/// The ONNX writer commits its own files, whose names refer to each other, so it gets a folder to itself.
void stageOnnx(StagedFiles& files, const std::filesystem::path& path, const Graph& graph) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    const QTemporaryDir drafts(toQString((folder / ".shapewire-XXXXXX").string()));
    if (!drafts.isValid()) throw fileError(path, "cannot be written: {}", drafts.errorString().toStdString());
    const std::filesystem::path draft = drafts.path().toStdString() / path.filename();
    try {
        saveGraph(graph, draft);
    } catch (const Error& failure) {
        const QString reason =
            QString(failure.what()).replace(toQString(quote(draft.string())), toQString(quote(path.string())));
        throw Error("{}", reason.toStdString());
    }
    for (const auto& entry : std::filesystem::directory_iterator(draft.parent_path())) {
        QFile file(entry.path());
        const uchar* bytes = file.open(QIODevice::ReadOnly) ? file.map(0, file.size()) : nullptr;
        if (!bytes) throw fileError(path, "cannot be written: {}", file.errorString().toStdString());
        files.add(folder / entry.path().filename(),
                  {std::string_view(reinterpret_cast<const char*>(bytes), file.size())});
    }
}

}  // namespace

void stageGraph(StagedFiles& files, const std::filesystem::path& path, Graph graph) {
    if (extensionOf(path) == ".onnx") {
        stageOnnx(files, path, graph);
    } else if (isDrawingPath(path)) {
        files.add(path, {encodeDrawing(graph, path)});
    } else {
        graph.apply(stageSideFiles(graph, path, files));
        files.add(path, {formatGraph(graph)});
    }
}

void exportFiles(const std::filesystem::path& path, const Staging& stage, const std::stop_token& stop) {
    // Staging a graph file may make this folder.
    const std::filesystem::path weights = std::filesystem::path(path).replace_extension(".weights");
    std::error_code ignored;
    const bool hadWeights = std::filesystem::exists(weights, ignored);
    try {
        StagedFiles files;
        stage(files, path);
        throwIfCancelled(stop);
        files.commit();
    } catch (const std::exception&) {
        if (!hadWeights) std::filesystem::remove(weights, ignored);
        throw;
    }
}

}  // namespace sw::editor
