#include "app/editor/window/recovery.h"

#include <QDateTime>
#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

namespace fs = std::filesystem;

constexpr int pauseBeforeCopying = 1000;  // Milliseconds.
constexpr const char* copyName = "graph.json";

fs::path recoveryRoot() {
    return fs::path(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation).toStdString()) / "unsaved";
}

/// Null if a living program holds it.
std::unique_ptr<QLockFile> lockFolder(const fs::path& folder) {
    auto lock = std::make_unique<QLockFile>(toQString(folder.string()) + ".lock");
    lock->setStaleLockTime(0);  // Age proves nothing: only its owner's death frees it.
    return lock->tryLock() ? std::move(lock) : nullptr;
}

QString originFile(const fs::path& folder) {
    return toQString((folder / "origin.ini").string());
}

void removeFolder(const fs::path& folder) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
}

/// The copy as the document had it: data that went to side files is its own again, and paths start from `home`.
Graph readCopy(const fs::path& folder, const fs::path& home) {
    Graph graph = openGraph(folder / copyName);
    loadWeights(graph);
    for (const NodePtr& node : graph.nodes()) {
        const Value& file = node->attrs["file"];
        if (!node->attachment || !file.isText() || *fs::path(file.text()).begin() != "graph.weights") continue;
        Node detached = *node;
        detached.attrs.erase("file");
        graph.apply(Patch().put(std::move(detached)));
    }
    graph.apply(rebasePaths(graph, folder, home));
    return graph;
}

}  // namespace

Recovery::Recovery(Document& document, FileCommands& files, QWidget& window)
    : document_(document),
      files_(files),
      window_(window),
      folder_(recoveryRoot() / QUuid::createUuid().toString(QUuid::Id128).toStdString()) {
    pause_.setSingleShot(true);
    pause_.setInterval(pauseBeforeCopying);
    connect(&pause_, &QTimer::timeout, this, &Recovery::copyOrClear);
    // Further edits do not put it off, or a busy user would never have a copy.
    const auto schedule = [this] {
        if (!pause_.isActive()) pause_.start();
    };
    connect(&document, &Document::changed, this, schedule);
    connect(&document, &Document::fileChanged, this, schedule);
}

Recovery::~Recovery() {
    // The window asked before it closed. The writer finishes its jobs in order before it goes.
    if (lock_) writer_.start({}, [folder = folder_] { removeFolder(folder); }, [](const QString&) {});
}

void Recovery::copyOrClear() {
    if (!writer_.isIdle() || document_.isDragging()) {
        pause_.start();
        return;
    }
    if (document_.history().isClean()) {
        if (lock_) writer_.start({}, [folder = folder_] { removeFolder(folder); }, [](const QString&) {});
        return;
    }
    QDir().mkpath(toQString(folder_.string()));
    if (!lock_) lock_ = lockFolder(folder_);
    const auto write = [graph = document_.copyFor(folder_ / copyName), folder = folder_, title = document_.title(),
                        path = document_.path(), home = document_.folder()] {
        QSettings origin(originFile(folder), QSettings::IniFormat);
        origin.setValue("title", title);
        origin.setValue("path", toQString(path.string()));
        origin.setValue("folder", toQString(home.string()));
        origin.sync();
        saveGraph(graph, folder / copyName);
    };
    writer_.start({}, write, [this](const QString& failure) {
        if (failure.isEmpty() || std::exchange(hasWarned_, true)) return;
        files_.showFailure("Unsaved work would not survive a crash, because " + failure);
    });
}

bool Recovery::offerLostWork() {
    const QDir root(toQString(recoveryRoot().string()));
    for (const QFileInfo& entry : root.entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
        const fs::path folder = entry.filePath().toStdString();
        std::unique_ptr<QLockFile> lock = lockFolder(folder);
        if (!lock) continue;
        const QFileInfo copy(QDir(entry.filePath()), copyName);
        if (!copy.exists()) {
            removeFolder(folder);
            continue;
        }
        const QString title = QSettings(originFile(folder), QSettings::IniFormat).value("title").toString();
        QMessageBox question(QMessageBox::Question, "Unsaved work",
                             "Shapewire stopped with unsaved changes to " + title + ", last made " +
                                 QLocale().toString(copy.lastModified(), QLocale::ShortFormat) + ".",
                             QMessageBox::Open | QMessageBox::Discard | QMessageBox::Cancel, &window_);
        question.setTextFormat(Qt::PlainText);
        question.button(QMessageBox::Open)->setText("Recover");
        question.button(QMessageBox::Cancel)->setText("Ask next time");
        question.setDefaultButton(QMessageBox::Open);
        const int answer = question.exec();
        if (answer == QMessageBox::Discard) removeFolder(folder);
        if (answer != QMessageBox::Open) continue;
        recover(folder, std::move(lock));
        return true;
    }
    return false;
}

void Recovery::recover(const fs::path& folder, std::unique_ptr<QLockFile> lock) {
    const QSettings origin(originFile(folder), QSettings::IniFormat);
    const fs::path home = origin.value("folder").toString().toStdString();
    const auto read = std::make_shared<LaidOutGraph>();
    const QString failure =
        files_.worker().finish("Recovering…", [=] { *read = LaidOutGraph(readCopy(folder, home)); });
    if (!failure.isEmpty()) {
        files_.showFailure(failure);
        return;
    }
    document_.resume(std::move(*read), origin.value("path").toString().toStdString(), home,
                     origin.value("title").toString());
    // It stays the copy of this work, so that a second crash loses nothing either.
    folder_ = folder;
    lock_ = std::move(lock);
}

}  // namespace sw::editor
