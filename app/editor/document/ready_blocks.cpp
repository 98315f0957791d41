#include "app/editor/document/ready_blocks.h"

#include <QDir>
#include <QStandardPaths>

#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/files.h"
#include "core/ops/block_library.h"

namespace sw::editor {
namespace {

std::filesystem::path libraryFolder() {
    return std::filesystem::path(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation).toStdString()) /
           "blocks";
}

std::vector<ReadyBlock> readLibrary() {
    std::vector<ReadyBlock> blocks;
    for (const QFileInfo& entry : QDir(":/blocks").entryInfoList()) {
        QFile file(entry.filePath());
        if (file.open(QIODevice::ReadOnly))
            blocks.push_back({entry.completeBaseName().toStdString(),
                              std::make_shared<const Graph>(parseGraph(file.readAll().toStdString(), {})), true});
    }
    for (const QFileInfo& entry : QDir(toQString(libraryFolder().string())).entryInfoList({"*.json"})) {
        try {
            blocks.push_back({entry.completeBaseName().toStdString(),
                              std::make_shared<const Graph>(openGraph(entry.filePath().toStdString()))});
        } catch (const Error& failure) {
            qWarning("%s", failure.what());
        }
    }
    return blocks;
}

std::vector<ReadyBlock>& knownLibrary() {
    static std::vector<ReadyBlock> blocks = readLibrary();
    return blocks;
}

}  // namespace

const std::vector<ReadyBlock>& readyBlocks() {
    return knownLibrary();
}

Graph entryFor(const Graph& model, const std::string& block) {
    Graph entry;
    entry.apply(
        Patch().put({block + " input", "input"}).put({block, "block", {{block + " input"}}, {{"name", block}}}));
    entry.apply(defineBlocks(entry, blocksUsedBy(entry.nodes(), model.blocks())));
    return entry;
}

std::filesystem::path saveToLibrary(const Graph& model, const std::filesystem::path& folder, const std::string& block) {
    std::filesystem::path path = libraryFolder() / (safeStems({block})[0] + ".json");
    makeFolder(path.parent_path());
    Graph entry = entryFor(model, block);
    entry.apply(rebasePaths(entry, folder, path.parent_path()));
    saveGraph(entry, path);
    knownLibrary() = readLibrary();
    return path;
}

}  // namespace sw::editor
