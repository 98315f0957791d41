#pragma once

#include <QStringList>

#include "app/editor/document/document.h"
#include "app/editor/viewer/background_task.h"
#include "app/editor/window/exporting.h"
#include "app/editor/window/file_worker.h"

class QWidget;

namespace sw::editor {

/// Opening, saving and exporting, with the questions and the messages that go with them.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(Document& document, QWidget& window) : document_(document), window_(window) {}

    /// The names of the examples built into the program.
    static QStringList examples();
    /// The latest first.
    static QStringList recentFiles();

    FileWorker& worker() { return worker_; }

    void startNew();
    void chooseAndOpen();
    /// Returns at once. The graph arrives when the worker has read it and laid it out.
    void open(const QString& path);
    void openExample(const QString& name);
    /// Returns at once. The layers have the file's weights when the worker has read it.
    void loadTrained(const QString& path);
    /// These return whether the graph was saved. An ONNX model is written only where the user names one.
    bool save();
    bool saveAs();
    /// Asks about unsaved work, and returns whether the graph may go.
    bool mayDiscard();

    /// `suffix` is "onnx", "tflite", "py", "json", "dot", "svg" or "png". The document keeps its own file.
    void exportGraph(const QString& suffix);
    void exportSelection();
    /// Returns at once. `stage` runs on the worker.
    void startWriting(const QString& path, Staging stage);

    /// Empty if the user chose none.
    QString chooseInputFile();
    QString chooseModel(const QString& title);
    QString chooseTarget(const QString& title, const QString& name, const QString& suffix);
    void saveTensor(const Tensor& tensor, const std::string& name);
    void showFailure(const QString& reason);

Q_SIGNALS:
    /// What a file that was just written has differently from the graph. Empty if nothing.
    void remarked(const QString& text);

private:
    QString nameStem() const;
    /// Empty if the user chose none, or one for another format.
    QString chooseExportTarget(const QString& stem, const QString& suffix);
    void startExport(Graph graph, const QString& path);
    /// Writes the files beside their places, says what they are, and moves them in if the user agrees.
    void exportAfterAsking(Graph graph, const QString& path);
    bool saveTo(const std::filesystem::path& path);
    /// Once they are in memory, the model's files may change or go.
    void startLoadingWeights();
    void remark(const std::filesystem::path& path, const std::vector<std::string>& notes);
    void remember();

    Document& document_;
    QWidget& window_;
    /// Counts the commands that make a file still being read unwanted.
    int generation_ = 0;
    FileWorker worker_;
    BackgroundTask weights_{this};
};

}  // namespace sw::editor
