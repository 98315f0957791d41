#include "app/editor/window/file_commands.h"

#include <QFileDialog>
#include <QImageReader>
#include <QMessageBox>
#include <QSettings>

#include "app/pictures/qt_text.h"
#include "core/io/graph_file.h"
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
    if (mayDiscard()) document_.start();
}

void FileCommands::chooseAndOpen() {
    const QString path = QFileDialog::getOpenFileName(&window_, "Open a graph", toQString(document_.folder().string()),
                                                      "Graphs (*.json);;All files (*)");
    if (!path.isEmpty()) open(path);
}

void FileCommands::open(const QString& path) {
    if (!mayDiscard()) return;
    try {
        document_.open(path.toStdString());
        remember();
    } catch (const Error& failure) {
        showFailure(failure.what());
    }
}

void FileCommands::openExample(const QString& name) {
    QFile file(":/examples/" + name + ".json");
    if (file.open(QIODevice::ReadOnly) && mayDiscard())
        document_.start(parseGraph(file.readAll().toStdString(), {}), name + ".json");
}

bool FileCommands::save() {
    return document_.path().empty() ? saveAs() : saveTo(document_.path());
}

bool FileCommands::saveAs() {
    const QString path = chooseTarget("Save the graph", document_.title(), "json");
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

QString FileCommands::chooseInputFile() {
    const QString pictures = " *." + QImageReader::supportedImageFormats().join(" *.");
    return QFileDialog::getOpenFileName(&window_, "Add an input", toQString(document_.folder().string()),
                                        "Pictures and arrays (*.npy" + pictures + ");;All files (*)");
}

void FileCommands::saveTensor(const Tensor& tensor, const std::string& name) {
    const QString path = chooseTarget("Save the tensor", toQString(safeStems({name}).front()) + ".npy", "npy");
    try {
        if (!path.isEmpty()) writeNpy(path.toStdString(), tensor);
    } catch (const Error& failure) {
        showFailure(failure.what());
    }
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

bool FileCommands::saveTo(const std::filesystem::path& path) {
    try {
        document_.saveAs(path);
        remember();
        return true;
    } catch (const Error& failure) {
        showFailure(failure.what());
        return false;
    }
}

void FileCommands::remember() {
    QStringList files = recentFiles();
    files.prepend(toQString(document_.path().string()));
    files.removeDuplicates();
    QSettings().setValue("recent", files.mid(0, mostRecentFiles));
}

}  // namespace sw::editor
