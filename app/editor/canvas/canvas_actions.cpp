#include "app/editor/canvas/canvas_actions.h"

#include <QMenu>
#include <QSettings>

#include "app/editor/canvas/canvas_keys.h"
#include "app/editor/canvas/framing.h"
#include "app/editor/canvas/minimap.h"
#include "app/editor/canvas/node_finder.h"
#include "app/editor/document/rewiring.h"

namespace sw::editor {
namespace {

QAction* addKeyed(QMenu& menu, const QString& text, const QString& keys, const std::function<void()>& run) {
    QAction* added = menu.addAction(text, &menu, run);
    added->setShortcuts(QKeySequence::listFromString(keys));
    return added;
}

void addArrows(QMenu& menu, Canvas& canvas, const QString& modifiers, const std::function<void(QPointF)>& run) {
    for (const auto& [key, way] :
         {std::pair<QString, QPointF>("Left", {-1, 0}), {"Right", {1, 0}}, {"Up", {0, -1}}, {"Down", {0, 1}}}) {
        QAction* arrow = addKeyed(menu, key, modifiers + key, [run, to = way] { run(to); });
        // Other widgets have their own use for the arrows. The data keeps these out of the context menu.
        arrow->setShortcutContext(Qt::WidgetShortcut);
        arrow->setData(true);
        canvas.addAction(arrow);
    }
}

void addFrameActions(QMenu& menu, Canvas& canvas) {
    canvas.addAction(addKeyed(menu, "&Add a Frame or a Note", "Ctrl+G", [&canvas] { addFrame(canvas); }));
    addKeyed(menu, "Select the &Next One", "G", [&canvas] { selectNextFrame(canvas); });
    // Nodes have the same keys, but a frame is never selected together with a node.
    QAction* edit = addKeyed(menu, "&Edit Its Text", "F2", [&canvas] { beginFrameText(canvas); });
    QAction* remove = addKeyed(menu, "&Delete It", "Del; Backspace", [&canvas] { deleteFrame(canvas); });
    QMenu* resize = menu.addMenu("&Resize It");
    addArrows(*resize, canvas, "Ctrl+Shift+", [&canvas](QPointF way) { resizeFrame(canvas, 16 * way); });
    const auto follow = [edit, remove, resize, &canvas] {
        for (QAction* each : {edit, remove, resize->menuAction()}) each->setEnabled(canvas.selectedFrame().has_value());
    };
    QObject::connect(&canvas, &Canvas::frameSelectionChanged, &menu, follow);
    follow();
}

}  // namespace

void addCanvasEditActions(QMenu& menu, Canvas& canvas) {
    Document& document = canvas.document();
    const auto onSelection = [&](const char* text, const char* keys, void (*edit)(Document&)) {
        QAction* added = addKeyed(menu, text, keys, [edit, &document] { edit(document); });
        added->setEnabled(false);
        canvas.addAction(added);
        QObject::connect(&document, &Document::selectionChanged, added,
                         [added, &document] { added->setEnabled(!document.selection().empty()); });
    };
    onSelection("Delete and &Join", "Ctrl+Del; Ctrl+Backspace", removeAndJoin);
    onSelection("&Bypass", "M", toggleBypass);
    onSelection("Cut the Selection's &Wires", "Ctrl+K", cutAroundSelection);
    menu.addSeparator();
    addFrameActions(*menu.addMenu("Frames and N&otes"), canvas);
    QObject::connect(&canvas, &Canvas::portEntryRequested, &canvas,
                     [&canvas](Slot node, int port) { beginPortEntry(canvas, node, port); });
    addKeyed(menu, "F&ind a Node…", "Ctrl+F", [&canvas] { beginFind(canvas); });
}

void addCanvasViewActions(QMenu& menu, Canvas& canvas) {
    addArrows(*menu.addMenu("Pan"), canvas, "Ctrl+", [&canvas](QPointF way) {
        const Camera& camera = canvas.camera();
        canvas.setCamera({camera.origin + 160 * way / camera.zoom, camera.zoom});
    });
    auto* minimap = new Minimap(canvas);
    QAction* toggle = menu.addAction("&Minimap");
    toggle->setShortcut(QKeySequence("Ctrl+M"));
    toggle->setCheckable(true);
    toggle->setChecked(QSettings().value("minimap", true).toBool());
    minimap->setWanted(toggle->isChecked());
    QObject::connect(toggle, &QAction::toggled, minimap, [minimap](bool wanted) {
        QSettings().setValue("minimap", wanted);
        minimap->setWanted(wanted);
    });
}

}  // namespace sw::editor
