#pragma once

#include <QLockFile>
#include <QTimer>
#include <memory>

#include "app/editor/window/file_commands.h"

namespace sw::editor {

/// Keeps a copy of unsaved work in a folder of its own, locked while this program lives. A folder that nobody holds
/// is therefore what a crash left.
class Recovery : public QObject {
public:
    Recovery(Document& document, FileCommands& files, QWidget& window);
    ~Recovery() override;

    /// Asks about what crashes left, the latest first, until the user recovers something. Returns whether they did.
    bool offerLostWork();
    /// Whether the copy has caught up with the document.
    bool isCurrent() const { return !pause_.isActive() && writer_.isIdle(); }

private:
    void copyOrClear();
    void recover(const std::filesystem::path& folder, std::unique_ptr<QLockFile> lock);

    Document& document_;
    FileCommands& files_;
    QWidget& window_;
    std::filesystem::path folder_;
    std::unique_ptr<QLockFile> lock_;
    bool hasWarned_ = false;
    QTimer pause_;
    FileWorker writer_;
};

}  // namespace sw::editor
