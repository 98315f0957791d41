#include "app/editor/window/file_commands.h"

#include <QApplication>
#include <QFileDialog>
#include <QImageReader>
#include <QMessageBox>
#include <QSettings>

#include "app/editor/document/editing.h"
#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/weights_file.h"
#include "core/io/npy.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

constexpr int mostRecentFiles = 8;

}  // namespace

QStringList FileCommands::examples() {
    QStringList names;
    for (const QFileInfo& file : QDir(":/examples").entryInfoList()) names << file.completeBaseName();
    return names;
}

QStringList FileCommands::recentFiles() {
    QStringList files = QSettings().value("recent").toStringList();
    files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
    return files;
}

void FileCommands::startNew() {
    if (!mayDiscard()) return;
    ++generation_;
    document_.start();
}

void FileCommands::chooseAndOpen() {
    if (const QString path = chooseModel("Open a graph"); !path.isEmpty()) open(path);
}

QString FileCommands::chooseModel(const QString& title) {
    return QFileDialog::getOpenFileName(&window_, title, toQString(document_.folder().string()),
                                        "Graphs and models (*.json *.onnx *.tflite);;All files (*)");
}

void FileCommands::open(const QString& path) {
    if (!mayDiscard()) return;
    const auto opened = std::make_shared<LaidOutGraph>();
    const auto editing = [this] { return std::pair(document_.history().index(), document_.history().count()); };
    worker_.start(
        "Opening " + QFileInfo(path).fileName() + "…",
        [opened, path, stop = worker_.stopToken()] {
            Graph graph = openGraph(path.toStdString());
            throwIfCancelled(stop);
            *opened = LaidOutGraph(std::move(graph));
        },
        [this, opened, path, editing, asked = editing(), generation = ++generation_](const QString& failure) {
            if (generation != generation_) return;
            if (!failure.isEmpty()) {
                showFailure(failure);
            } else if (editing() == asked || mayDiscard()) {
                // Whatever a dialog or a search is open for is about to go.
                if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
                for (QDialog* dialog : window_.findChildren<QDialog*>()) dialog->reject();
                document_.adopt(std::move(*opened), path.toStdString());
                startLoadingWeights();
                remember();
            }
        });
}

void FileCommands::openExample(const QString& name) {
    QFile file(":/examples/" + name + ".json");
    if (!file.open(QIODevice::ReadOnly) || !mayDiscard()) return;
    ++generation_;
    document_.start(parseGraph(file.readAll().toStdString(), {}), name + ".json");
}

void FileCommands::loadTrained(const QString& path) {
    const auto loaded = std::make_shared<LoadedWeights>();
    const auto editing = [this] { return std::pair(document_.history().index(), document_.history().count()); };
    worker_.start(
        "Reading " + QFileInfo(path).fileName() + "…",
        [loaded, model = document_.model(), folder = document_.folder(),
         written = pathFrom(document_, path.toStdString())] {
            *loaded = loadTrainedWeights(model, written, folder);
            // Training may go on, and write the file again.
            Graph trained = model;
            trained.apply(loaded->patch);
            loadWeights(trained);
        },
        [this, loaded, path, editing, asked = editing(), generation = generation_](const QString& failure) {
            if (generation != generation_) return;
            if (!failure.isEmpty()) {
                showFailure(failure);
            } else if (editing() != asked) {
                loadTrained(path);
            } else {
                const Location here = document_.location();
                if (document_.block()) document_.goTo({});
                for (Patch::Edit& edit : loaded->patch.edits)
                    if (auto* keys = std::get_if<Patch::SetExtras>(&edit))
                        keys->extras = merged(document_.model().extras(), pick(keys->extras, {weightsKey}));
                document_.edit("Load Trained Weights", std::move(loaded->patch));
                document_.goTo(here);
                Q_EMIT remarked(loaded->notes.empty() ? "" : toQString(loaded->notes[0]) + '.');
            }
        });
}

bool FileCommands::save() {
    return document_.path().empty() || !takesGraphFile(document_.path()) ? saveAs() : saveTo(document_.path());
}

bool FileCommands::saveAs() {
    const QString path = chooseTarget("Save the graph", nameStem() + ".json", "json");
    return !path.isEmpty() && saveTo(path.toStdString());
}

bool FileCommands::mayDiscard() {
    if (document_.history().isClean()) return true;
    QMessageBox question(QMessageBox::Question, "Unsaved changes", "Save the changes to " + document_.title() + "?",
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &window_);
    question.setTextFormat(Qt::PlainText);
    question.setDefaultButton(QMessageBox::Save);
    const int answer = question.exec();
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

void FileCommands::exportGraph(const QString& suffix) {
    // The name that is offered must not be that of the file that was opened.
    const bool sameFormat = document_.title().endsWith('.' + suffix, Qt::CaseInsensitive);
    const QString path = chooseExportTarget(nameStem() + (sameFormat ? "-edited" : ""), suffix);
    if (!path.isEmpty()) startExport(document_.copyFor(path.toStdString()), path);
}

void FileCommands::exportSelection() {
    const QString path = chooseExportTarget(nameStem() + "-part", "onnx");
    if (path.isEmpty()) return;
    std::vector<std::string> ids;
    for (const Slot slot : document_.selection()) ids.push_back(document_.graph().idOf(slot));
    try {
        Graph model = document_.copyFor(path.toStdString());
        startExport(extractSelection(unwrapUse(std::move(model), document_.location().uses), ids), path);
    } catch (const Error& failure) {
        showFailure(failure.what());
    }
}

QString FileCommands::chooseInputFile() {
    const QString pictures = " *." + QImageReader::supportedImageFormats().join(" *.");
    return QFileDialog::getOpenFileName(
        &window_, "Add an input", toQString(document_.folder().string()),
        "Pictures and arrays (*.npy *.npz *.safetensors *.pb *.csv *.tsv" + pictures + ");;All files (*)");
}

void FileCommands::saveTensor(const Tensor& tensor, const std::string& name) {
    const QString path = chooseTarget("Save the tensor", toQString(safeStems({name}).front()) + ".npy", "npy");
    if (path.isEmpty()) return;
    startWriting(path, [tensor](StagedFiles& files, const auto& target) {
        stageNpy(files, target, tensor);
        return std::vector<std::string>();
    });
}

void FileCommands::showFailure(const QString& reason) {
    QMessageBox message(QMessageBox::Warning, "Shapewire", reason, QMessageBox::Ok, &window_);
    message.setTextFormat(Qt::PlainText);
    message.exec();
}

QString FileCommands::chooseTarget(const QString& title, const QString& name, const QString& suffix) {
    QFileDialog dialog(&window_, title, toQString(document_.folder().string()), "*." + suffix);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffix);
    dialog.selectFile(name);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front() : QString();
}

QString FileCommands::nameStem() const {
    return QFileInfo(document_.title()).completeBaseName();
}

QString FileCommands::chooseExportTarget(const QString& stem, const QString& suffix) {
    QString path = chooseTarget("Export as " + (suffix == "py" ? "a PyTorch module" : suffix.toUpper()),
                                stem + '.' + suffix, suffix);
    if (path.isEmpty() || path.endsWith('.' + suffix, Qt::CaseInsensitive)) return path;
    showFailure("Nothing was exported: the name must end in ." + suffix + ".");
    return {};
}

void FileCommands::exportAfterAsking(Graph graph, const QString& path) {
    const auto pending = std::make_shared<PendingExport>();
    const QString name = QFileInfo(path).fileName();
    const auto ask = [this, pending, path, name](const QString& failure) {
        if (!failure.isEmpty()) {
            showFailure(failure);
            return;
        }
        QMessageBox question(QMessageBox::NoIcon, "Export " + name, toQString(pending->description),
                             QMessageBox::Save | QMessageBox::Cancel, &window_);
        question.setTextFormat(Qt::PlainText);
        question.setDefaultButton(QMessageBox::Save);
        if (question.exec() != QMessageBox::Save) return;
        if (const QString fault = worker_.finish("Writing " + name + "…", [pending] { pending->files.commit(); });
            !fault.isEmpty())
            showFailure(fault);
    };
    worker_.start(
        "Writing " + name + "…",
        [pending, path, graph = std::move(graph)] { prepareExport(*pending, path.toStdString(), graph); }, ask);
}

void FileCommands::startExport(Graph graph, const QString& path) {
    if (const Format* format = formatNamedBy(path.toStdString()); format && format->describe) {
        exportAfterAsking(std::move(graph), path);
        return;
    }
    startWriting(path, [graph = std::move(graph)](StagedFiles& files, const auto& target) {
        return stageExport(files, target, graph);
    });
}

void FileCommands::startWriting(const QString& path, Staging stage) {
    const auto notes = std::make_shared<std::vector<std::string>>();
    worker_.start(
        "Writing " + QFileInfo(path).fileName() + "…",
        [path, notes, stage = std::move(stage), stop = worker_.stopToken()] {
            *notes = exportFiles(path.toStdString(), stage, stop);
        },
        [this, path, notes](const QString& failure) {
            remark(path.toStdString(), *notes);
            if (!failure.isEmpty()) showFailure(failure);
        });
}

bool FileCommands::saveTo(const std::filesystem::path& path) {
    ++generation_;
    std::vector<std::string> notes;
    const QString failure =
        worker_.finish("Saving " + toQString(path.filename().string()) + "…",
                       [graph = document_.copyFor(path), path, &notes] { notes = saveGraph(graph, path); });
    remark(path, notes);
    if (!failure.isEmpty()) {
        showFailure(failure);
        return false;
    }
    document_.markSaved(path);
    remember();
    return true;
}

void FileCommands::startLoadingWeights() {
    // A run that needs a weight which cannot be read says so, on its node.
    weights_.start("Reading the weights…", [this]() -> BackgroundTask::Work {
        return [model = document_.model().snapshot()](const std::stop_token& stop) -> BackgroundTask::Delivery {
            loadWeights(Graph(model), stop);
            return [] {};
        };
    });
}

void FileCommands::remark(const std::filesystem::path& path, const std::vector<std::string>& notes) {
    QStringList sentences;
    for (const std::string& note : notes) sentences << toQString(note);
    Q_EMIT remarked(notes.empty() ? ""
                                  : "In " + toQString(path.filename().string()) + ", " + sentences.join("; ") + ".");
}

void FileCommands::remember() {
    QStringList files = recentFiles();
    files.prepend(toQString(document_.path().string()));
    files.removeDuplicates();
    QSettings().setValue("recent", files.mid(0, mostRecentFiles));
}

}  // namespace sw::editor
