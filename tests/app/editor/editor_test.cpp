#include "tests/app/editor/editor_test.h"

#include <QAbstractButton>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QSettings>
#include <QTimer>

#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/pictures/arrange_nodes.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/files.h"
#include "core/outline/drawn_view.h"

namespace sw::editor {
namespace {

template <typename Dialog, typename Action>
void onNextDialog(QObject& owner, const Action& action) {
    auto* poll = new QTimer(&owner);
    QObject::connect(poll, &QTimer::timeout, poll, [poll, action] {
        auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget());
        if (!dialog) return;
        poll->stop();
        action(*dialog);
    });
    poll->start(5);
}

}  // namespace

void EditorTest::SetUp() {
    QSettings().clear();
    window.parts().previews.setBackend(BackendKind::Cpu);
    window.resize(1700, 1100);
    window.show();
    activate();
}

void EditorTest::TearDown() {
    if (HasFailure())
        window.grab().save(QApplication::applicationDirPath() + "/" +
                           testing::UnitTest::GetInstance()->current_test_info()->name() + ".png");
}

void EditorTest::activate() {
    QApplication::processEvents();
    if (QApplication::activePopupWidget() || window.isActiveWindow()) return;
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
}

void EditorTest::open(const std::string& nodes) {
    Graph placed = parseGraph(R"({"shapewire": 1, "nodes": [)" + nodes + "]}", scratch.path());
    for (const Slot each : placed.nodeSlots()) placed.apply(Patch().place(placed.idOf(each), Position{}));
    const DrawnModel drawn(placed, std::nullopt);
    placed.apply(arrangeBoxes(*drawn.projection, placed.nodeSlots(), {}).patch);
    openText(formatGraph(placed));
}

void EditorTest::openFolded(const std::string& nodes) {
    openText(R"({"shapewire": 1, "nodes": [)" + nodes + "]}");
}

void EditorTest::openText(const std::string& file) {
    writeFile(scratch / "graph.json", file);
    openFile(scratch / "graph.json");
}

void EditorTest::openFile(const std::filesystem::path& path) {
    document.history().setClean();
    window.parts().files.open(path.c_str());
    waitForFiles();
}

void EditorTest::waitForFiles() {
    ASSERT_TRUE(QTest::qWaitFor([this] { return window.parts().files.worker().isIdle(); }, 300'000));
    QApplication::processEvents();
}

void EditorTest::trigger(const QString& text) {
    const QList<QAction*> actions = window.findChildren<QAction*>();
    const auto found =
        std::ranges::find(actions, text, [](const QAction* action) { return action->text().remove('&'); });
    ASSERT_NE(found, actions.end()) << text.toStdString();
    (*found)->trigger();
    waitForFiles();
}

Tensor EditorTest::viewed() {
    settle();
    return window.parts().viewer->tensor().value_or(Tensor());
}

std::filesystem::path EditorTest::writePhoto() const {
    QImage photo(8, 4, QImage::Format_RGB32);
    photo.fill(qRgb(255, 51, 0));
    photo.save((scratch / "photo.png").c_str());
    return scratch / "photo.png";
}

void EditorTest::settle() {
    ASSERT_TRUE(QTest::qWaitFor(
        [this] { return window.parts().previews.isSettled() && BackgroundTask::allIdleIn(window); }, 300'000));
}

std::vector<std::string> EditorTest::inputsOf(const std::string& id) const {
    if (!graph().find(id)) return {"no such node"};
    std::vector<std::string> ids;
    for (const Wire& wire : graph().find(id)->inputs) ids.push_back(wire.node);
    return ids;
}

std::vector<std::string> EditorTest::selectedIds() const {
    std::vector<std::string> ids;
    for (const Slot selected : document.selection()) ids.push_back(graph().idOf(selected));
    return ids;
}

std::string EditorTest::shapeOf(const std::string& id) const {
    // An `output` has no port, so its shape is on the wire into it.
    const Source shown =
        document.inference().checked(slot(id)).is(Role::Output) ? graph().sources(slot(id)).at(0) : Source{slot(id), 0};
    return canvas.scene().figure(shown.slot).outputs.at(shown.port).shape.toStdString();
}

std::string EditorTest::attribute(const std::string& id, const std::string& name) const {
    return graph().find(id) ? toJson(graph().find(id)->attrs[name]) : "no such node";
}

QPoint EditorTest::inWindow(QPointF inScene) const {
    return canvas.mapTo(&window, canvas.camera().toScreen(inScene).toPoint());
}

QPoint EditorTest::nodeAt(const std::string& id) const {
    return inWindow(canvas.scene().figure(slot(id)).body().center());
}

QPoint EditorTest::inputAt(const std::string& id, int port) const {
    return inWindow(canvas.scene().figure(slot(id)).inputAt(port));
}

QPoint EditorTest::outputAt(const std::string& id, int port) const {
    return inWindow(canvas.scene().figure(slot(id)).outputAt(port));
}

QPoint EditorTest::emptySpot() const {
    return canvas.mapTo(&window, QPoint(canvas.width() / 2, canvas.height() - 8));
}

QPoint EditorTest::centreOf(const QWidget* widget) const {
    QApplication::processEvents();
    return widget->mapTo(&window, widget->rect().center());
}

std::vector<std::string> EditorTest::listedProblems() const {
    const auto* list = window.parts().problems->findChild<QListWidget*>();
    std::vector<std::string> texts(list->count());
    for (int row = 0; row < list->count(); ++row) texts[row] = list->item(row)->text().toStdString();
    return texts;
}

void EditorTest::click(QPoint point, Qt::KeyboardModifiers modifiers) {
    activate();
    QTest::mouseClick(window.windowHandle(), Qt::LeftButton, modifiers, point);
}

void EditorTest::doubleClick(QPoint point) {
    activate();
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, point);
}

void EditorTest::hold(QPoint from, QPoint to, Qt::MouseButton button) {
    activate();
    QTest::mousePress(window.windowHandle(), button, {}, from);
    for (int step = 1; step <= 4; ++step) QTest::mouseMove(window.windowHandle(), from + (to - from) * step / 4);
}

void EditorTest::release(QPoint point, Qt::MouseButton button) {
    QTest::mouseRelease(window.windowHandle(), button, {}, point);
}

void EditorTest::drag(QPoint from, QPoint to, Qt::MouseButton button) {
    hold(from, to, button);
    release(to, button);
}

void EditorTest::press(const QString& keys) {
    activate();
    QTest::keySequence(window.windowHandle(), QKeySequence(keys));
}

void EditorTest::enter(const QString& text) {
    activate();
    for (const char letter : text.toLatin1()) QTest::keyClick(window.windowHandle(), letter);
    press("Return");
}

void EditorTest::fillIn(QWidget* field, const QString& text) {
    click(centreOf(field));
    press("Ctrl+A");
    press("Backspace");
    enter(text);
}

void EditorTest::drop(const QMimeData& data, QPoint point) {
    QDragEnterEvent arrival(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window.windowHandle(), &arrival);
    QDropEvent landing(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window.windowHandle(), &landing);
    QApplication::processEvents();
}

void EditorTest::dropFile(const std::filesystem::path& path, QPoint point) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(path.c_str())});
    drop(data, point);
    waitForFiles();
}

void EditorTest::answerNext(QMessageBox::StandardButton button) {
    onNextDialog<QMessageBox>(window, [this, button](QMessageBox& box) {
        lastMessage = box.text().toStdString();
        QTest::mouseClick(box.button(button), Qt::LeftButton);
    });
}

void EditorTest::chooseNext(const std::filesystem::path& path) {
    onNextDialog<QFileDialog>(window, [path](QFileDialog& dialog) {
        dialog.findChild<QListView*>("listView")->clearSelection();
        auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
        name->setText(path.c_str());
        QTest::keyClick(name, Qt::Key_Return);
    });
}

}  // namespace sw::editor
