#pragma once

#include <QStringList>

#include "app/editor/document/document.h"

class QWidget;

namespace sw::editor {

/// Opening and saving, with the questions and the messages that go with them.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(Document& document, QWidget& window) : document_(document), window_(window) {}

    /// The names of the examples built into the program.
    static QStringList examples();
    /// The latest first.
    static QStringList recentFiles();

    void startNew();
    void chooseAndOpen();
    void open(const QString& path);
    void openExample(const QString& name);
    /// These return whether the graph was saved.
    bool save();
    bool saveAs();
    /// Asks about unsaved work, and returns whether the graph may go.
    bool mayDiscard();

    /// Empty if the user chose none.
    QString chooseInputFile();
    void saveTensor(const Tensor& tensor, const std::string& name);
    void showFailure(const QString& reason);

private:
    QString chooseTarget(const QString& title, const QString& name, const QString& suffix);
    bool saveTo(const std::filesystem::path& path);
    void remember();

    Document& document_;
    QWidget& window_;
};

}  // namespace sw::editor
