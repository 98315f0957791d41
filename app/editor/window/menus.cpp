#include "app/editor/window/menus.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>

#include <QApplication>
#include <QKeyEvent>
#include "app/editor/canvas/canvas_actions.h"
#include "app/editor/canvas/canvas_keys.h"
#include "app/editor/canvas/copying.h"
#include "app/editor/canvas/framing.h"
#include "app/editor/canvas/navigation.h"
#include "app/editor/canvas/node_adder.h"
#include "app/editor/document/clipboard.h"
#include "app/editor/panels/node_table.h"
#include "app/editor/panels/outline_panel.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/editor/window/appearance.h"
#include "app/editor/window/design_actions.h"
#include "app/editor/window/inspect_menu.h"
#include "app/editor/window/model_menu.h"
#include "app/editor/window/workspace.h"
#include "app/pictures/qt_text.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

constexpr const char* gestureHelp = R"(<table cellspacing="6">
<tr><td><b>Drag from a port</b></td><td>Wire it; on empty canvas, search for a node to connect</td></tr>
<tr><td><b>Drag a wire's end away</b></td><td>Plug it elsewhere, or disconnect it</td></tr>
<tr><td><b>Double-click</b></td><td>Add a node; on a wire, insert one; on a node, rename it</td></tr>
<tr><td><b>Double-click a group</b></td><td>Enter it, or a block or a branch; on the title of an unfolded group, fold it</td></tr>
<tr><td><b>Drop a node on a wire</b></td><td>Insert it there</td></tr>
<tr><td><b>Click a constant's row</b></td><td>Select it; drag it out to unfold it</td></tr>
<tr><td><b>Drag on empty canvas</b></td><td>Select; with Shift, add to the selection</td></tr>
<tr><td><b>Ctrl+right-drag</b></td><td>Cut wires</td></tr>
<tr><td><b>Drag a frame's title</b></td><td>Move it with its contents; its lower right corner resizes it</td></tr>
<tr><td><b>Middle- or Space-drag</b></td><td>Pan</td></tr>
<tr><td><b>Wheel or pinch</b></td><td>Zoom at the pointer</td></tr>
<tr><td><b>Drag a number sideways</b></td><td>Change it, in the inspector</td></tr>
<tr><td><b>Ctrl+click a number</b></td><td>Make it a param</td></tr>
<tr><td><b>Double-click an input port</b></td><td>Type numbers for a constant, or the name of a node</td></tr>
<tr><td><b>A comma in the search</b></td><td>Add the node and search on, as in "conv 32, bn, relu"</td></tr>
<tr><td><b>Drop a file</b></td><td>A graph or model opens; a picture or array becomes an input, or its data; weights load</td></tr>
<tr><td><b>Escape</b></td><td>Cancel a drag; else leave the group or block; else select nothing</td></tr></table>)";

/// While a menu is open, plain keys are the menu's. Qt would still match them with the shortcuts of its entries.
class MenuKeys : public QObject {
public:
    explicit MenuKeys(QObject* parent) : QObject(parent) { qApp->installEventFilter(this); }

protected:
    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::ShortcutOverride || !qobject_cast<QMenu*>(QApplication::activePopupWidget()))
            return false;
        const auto* key = static_cast<QKeyEvent*>(event);
        const bool isArrow = key->key() >= Qt::Key_Left && key->key() <= Qt::Key_Down;
        if (!isArrow && key->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier)) return false;
        event->accept();
        return true;
    }
};

class MenuBuilder {
public:
    MenuBuilder(QMainWindow& window, const WindowParts& parts)
        : window_(window), parts_(parts), bar_(*window.findChild<QMenuBar*>()) {}

    void addFileMenu() const {
        QMenu* menu = bar_.addMenu("&File");
        FileCommands& files = parts_.files;
        // Leaving a field commits what was typed into it.
        const auto add = [&](const char* text, const char* keys, auto command) {
            action(menu, text, keys, [&files, canvas = parts_.canvas, command] {
                canvas->setFocus();
                (files.*command)();
            });
        };
        add("&New", "Ctrl+N", &FileCommands::startNew);
        add("&Open…", "Ctrl+O", &FileCommands::chooseAndOpen);
        QMenu* recent = menu->addMenu("Open &Recent");
        QObject::connect(menu, &QMenu::aboutToShow, recent, [recent, &files] {
            recent->clear();
            for (const QString& path : FileCommands::recentFiles())
                action(recent, plainLabel(path), "", [&files, path] { files.open(path); });
            recent->setEnabled(!recent->isEmpty());
        });
        QMenu* examples = menu->addMenu("Open &Example");
        for (const QString& name : FileCommands::examples())
            action(examples, name, "", [&files, name] { files.openExample(name); });
        menu->addSeparator();
        add("&Save", "Ctrl+S", &FileCommands::save);
        add("Save &As…", "Ctrl+Shift+S", &FileCommands::saveAs);
        addExportMenu(menu->addMenu("E&xport"));
        addWeightsActions(*menu, parts_);
        menu->addSeparator();
        QAction* saveTensor = action(menu, "Save &Tensor as .npy…", "Ctrl+E", [&parts = parts_] {
            // A copy, since new previews may arrive while the dialog is open.
            parts.files.saveTensor(Tensor(*parts.viewer->tensor()),
                                   parts.document.graph().idOf(parts.document.viewed().slot));
        });
        saveTensor->setEnabled(false);
        QObject::connect(parts_.viewer, &TensorViewer::tensorChanged, saveTensor, [saveTensor, viewer = parts_.viewer] {
            saveTensor->setEnabled(viewer->tensor().has_value());
        });
        addTensorExports(*menu, parts_);
        menu->addSeparator();
        action(menu, "&Quit", "Ctrl+Q", [&window = window_] { window.close(); });
    }

    void addEditMenu() const {
        QMenu* menu = bar_.addMenu("&Edit");
        Document& document = parts_.document;
        Canvas& canvas = *parts_.canvas;
        menu->addAction(document.history().createUndoAction(menu, "&Undo"));
        menu->actions().back()->setShortcuts(QKeySequence::listFromString("Ctrl+Z"));
        menu->addAction(document.history().createRedoAction(menu, "&Redo"));
        menu->actions().back()->setShortcuts(QKeySequence::listFromString("Ctrl+Shift+Z; Ctrl+Y"));
        menu->addSeparator();
        onNodesOrFrame(action(menu, "Cu&t", "Ctrl+X", [&canvas] { cutSelected(canvas); }));
        onNodesOrFrame(action(menu, "&Copy", "Ctrl+C", [&canvas] { copySelected(canvas); }));
        canvas.addAction(action(menu, "&Paste", "Ctrl+V", [&parts = parts_] { pasteAtPointer(parts); }));
        onNodesOrFrame(action(menu, "D&uplicate", "Ctrl+D", [&canvas] { duplicateSelected(canvas); }));
        onSelection(action(menu, "&Delete", "Del; Backspace", [&document] { removeSelection(document); }));
        onSelection(action(menu, "Re&name", "F2", [&canvas] { beginRename(canvas); }));
        QObject::connect(&canvas, &Canvas::renameRequested, menu->actions().back(), &QAction::trigger);
        onSelection(action(menu, "Un&fold or Fold", "U", [&canvas] { unfoldSelected(canvas); }));
        addBlockActions(*menu, parts_);
        addCanvasEditActions(*menu, canvas);
        menu->addSeparator();
        action(menu, "Select &All", "Ctrl+A", [&document] {
            const std::vector<Slot> all =
                document.shown().isFlat() ? document.graph().nodeSlots() : document.shown().boxes();
            document.select({all.begin(), all.end()});
        });
        addArrowMenus(menu);
        canvas.addAction(action(menu, "Tidy the &Layout", "Ctrl+L", [&document, &canvas] {
            tidyWithFrames(canvas);
            if (document.selectedBoxes().size() < 2) canvas.fitEverything();
        }));
    }

    void addAddMenu() const {
        QMenu* menu = bar_.addMenu("&Add");
        NodeAdder& adder = *parts_.adder;
        QAction* search =
            action(menu, "&Search for a Node…", "Tab; Shift+A", [&adder] { adder.search(adder.nextPlacement()); });
        search->setShortcutContext(Qt::WidgetShortcut);
        parts_.canvas->insertAction(parts_.canvas->actions().front(), search);
        action(menu, "&Input from a Picture or Array…", "Ctrl+I", [&parts = parts_] {
            const QString file = parts.files.chooseInputFile();
            if (!file.isEmpty()) parts.adder->addFile(file, parts.canvas->pointOfInterest());
        });
        menu->addSeparator();
        std::map<Family, QMenu*> families;
        for (const Operator& op : allOperators()) {
            if (op.isRare) continue;
            const QString name = toQString(toString(op.family));
            QMenu*& family = families[op.family];
            if (!family) family = menu->addMenu(name.front().toUpper() + name.sliced(1));
            action(family, toQString(op.name), "", [&adder, &op] { adder.add({&op, {}}, adder.nextPlacement()); });
        }
        QMenu* blocks = menu->addMenu("Blocks");
        QObject::connect(menu, &QMenu::aboutToShow, blocks, [blocks, &adder, &document = parts_.document] {
            blocks->clear();
            for (const OperatorChoice& choice : searchOperators({}, document.model()))
                if (choice.block.graph)
                    action(blocks, plainLabel(choice.label()), "",
                           [&adder, choice] { adder.add(choice, adder.nextPlacement()); });
        });
    }

    void addViewMenu() const {
        QMenu* menu = bar_.addMenu("&View");
        Canvas& canvas = *parts_.canvas;
        canvas.addAction(action(menu, "&Fit Everything", "F", [&canvas] { canvas.fitEverything(); }));
        onSelection(action(menu, "Fit the &Selection", "Shift+F", [&canvas] {
            canvas.fit({canvas.document().selectedBoxes().begin(), canvas.document().selectedBoxes().end()});
        }));
        action(menu, "Zoom &In", "Ctrl++; Ctrl+=", [&canvas] { canvas.zoomBy(1.25); });
        action(menu, "Zoom &Out", "Ctrl+-", [&canvas] { canvas.zoomBy(0.8); });
        action(menu, "&Actual Size", "Ctrl+0", [&canvas] { canvas.zoomBy(1 / canvas.camera().zoom); });
        addCanvasViewActions(*menu, canvas);
        menu->addSeparator();
        addNavigationActions(*menu, canvas);
        menu->addSeparator();
        TensorViewer& viewer = *parts_.viewer;
        action(menu, "Tensor as a &Picture", "F5", [&viewer] { viewer.setTab(TensorViewer::Picture); });
        action(menu, "Tensor by &Channels", "F6", [&viewer] { viewer.setTab(TensorViewer::Channels); });
        action(menu, "Tensor as &Numbers", "F7", [&viewer] { viewer.setTab(TensorViewer::Numbers); });
        action(menu, "Tensor as a &Histogram", "F8", [&viewer] { viewer.setTab(TensorViewer::Histogram); });
        action(menu, "&Quantized Tensor as Stored or Real", "Q",
               [&viewer] { viewer.showRealValues(!viewer.showsRealValues()); });
        menu->addSeparator();
        addPanelMenus(*menu);
        menu->addMenu(parts_.backends);
        addThemeMenu(menu->addMenu("&Theme"));
    }

    void addHelpMenu() const {
        QMenu* menu = bar_.addMenu("&Help");
        action(menu, "&Gestures", "F1", [&window = window_] {
            QMessageBox(QMessageBox::NoIcon, "Gestures", gestureHelp, QMessageBox::Close, &window).exec();
        });
        action(menu, "&About Shapewire", "", [&window = window_] {
            QMessageBox::about(&window, "About Shapewire",
                               "Shapewire " SHAPEWIRE_VERSION "\nA node editor for tensor graphs.");
        });
    }

    void addContextMenu() const {
        Canvas& canvas = *parts_.canvas;
        canvas.setContextMenuPolicy(Qt::CustomContextMenu);
        QObject::connect(&canvas, &QWidget::customContextMenuRequested, &canvas, [&canvas](QPoint at) {
            QList<QAction*> actions = canvas.actions();
            actions.removeIf([](const QAction* candidate) { return candidate->data().toBool(); });
            QMenu::exec(actions, canvas.mapToGlobal(at), nullptr, &canvas);
        });
    }

private:
    static QAction* action(QMenu* menu, const QString& text, const QString& keys, const std::function<void()>& run) {
        QAction* added = menu->addAction(text, menu, run);
        if (!keys.isEmpty()) added->setShortcuts(QKeySequence::listFromString(keys));
        return added;
    }

    static void pasteAtPointer(const WindowParts& parts) {
        const QPoint at = parts.canvas->pointOfInterest().toPoint();
        try {
            paste(parts.document, graphOnClipboard(parts.document), {at.x() * 1.0, at.y() * 1.0});
        } catch (const Error& failure) {
            parts.files.showFailure(QString("The clipboard holds no graph: ") + failure.what());
        }
    }

    void addExportMenu(QMenu* menu) const {
        const auto add = [&](const char* text, const char* keys, const char* suffix) {
            action(menu, text, keys, [&parts = parts_, suffix] {
                parts.canvas->setFocus();
                parts.files.exportGraph(suffix);
            });
        };
        add("&ONNX Model…", "Ctrl+Shift+E", "onnx");
        add("&TFLite Model…", "", "tflite");
        onSelection(
            action(menu, "&Selection as an ONNX Model…", "", [&files = parts_.files] { files.exportSelection(); }));
        parts_.canvas->removeAction(menu->actions().back());
        add("Py&Torch Module…", "Ctrl+Shift+T", "py");
        add("Graph &JSON…", "", "json");
        menu->addSeparator();
        add("Graphviz &DOT…", "", "dot");
        add("S&VG Picture…", "", "svg");
        add("&PNG Picture…", "", "png");
    }

    void addPanelMenus(QMenu& view) const {
        Workspace& workspace = *parts_.workspace;
        QMenu* panels = view.addMenu("Sho&w or Hide");
        const auto toggle = [&](const char* text, const char* keys, Workspace::Panel panel) {
            action(panels, text, keys, [&workspace, panel] { workspace.toggle(panel); });
        };
        toggle("&Outline and Operators", "Ctrl+B", Workspace::Panel::Left);
        toggle("&Inspector and Value", "Ctrl+Shift+B", Workspace::Panel::Right);
        toggle("&Problems Panel", "Ctrl+J", Workspace::Panel::Problems);
        toggle("&Table of Nodes", "Ctrl+T", Workspace::Panel::Table);
        action(panels, "&All but the Value", "V", [&workspace] { workspace.toggleViewerFilling(); });

        QMenu* focus = view.addMenu("&Go To");
        const auto goTo = [&](const char* text, const char* keys, QWidget* part) {
            action(focus, text, keys, [&workspace, part] { workspace.goTo(part); });
        };
        goTo("&Canvas", "Ctrl+1", parts_.canvas);
        goTo("&Operators", "Ctrl+2", parts_.palette);
        goTo("&Inspector", "Ctrl+3", parts_.inspector);
        goTo("&Problems", "Ctrl+4", parts_.problems);
        goTo("&Tensor", "Ctrl+5", parts_.viewer);
        goTo("O&utline", "Ctrl+6", parts_.outline);
        goTo("&Nodes", "Ctrl+7", parts_.table);
    }

    static void addThemeMenu(QMenu* menu) {
        auto* group = new QActionGroup(menu);
        for (const auto& [text, value] :
             {std::pair("&System", Appearance::System), {"&Light", Appearance::Light}, {"&Dark", Appearance::Dark}}) {
            QAction* choice = group->addAction(action(menu, text, "", [appearance = value] {
                saveAppearance(appearance);
                applyAppearance(appearance);
            }));
            choice->setCheckable(true);
            choice->setChecked(value == savedAppearance());
        }
    }

    /// Enables the action only while something is selected, and offers it in the context menu.
    void onSelection(QAction* added) const {
        added->setEnabled(false);
        parts_.canvas->addAction(added);
        QObject::connect(&parts_.document, &Document::selectionChanged, added, [added, &document = parts_.document] {
            added->setEnabled(!document.selectedBoxes().empty());
        });
    }

    /// Likewise, but a selected frame or note will do.
    void onNodesOrFrame(QAction* added) const {
        Canvas& canvas = *parts_.canvas;
        const auto follow = [added, &canvas] {
            added->setEnabled(!canvas.document().selection().empty() || canvas.selectedFrame());
        };
        canvas.addAction(added);
        QObject::connect(&parts_.document, &Document::selectionChanged, added, follow);
        QObject::connect(&canvas, &Canvas::frameSelectionChanged, added, follow);
        follow();
    }

    void addArrowMenus(QMenu* edit) const {
        QMenu* select = edit->addMenu("&Select the Next Node");
        QMenu* move = edit->addMenu("&Move the Selection");
        Canvas& canvas = *parts_.canvas;
        for (const auto& [key, way] :
             {std::pair<QString, QPointF>("Left", {-1, 0}), {"Right", {1, 0}}, {"Up", {0, -1}}, {"Down", {0, 1}}}) {
            for (QAction* arrow :
                 {action(select, key, key, [&canvas, to = way] { selectNeighbour(canvas, to); }),
                  action(move, key, "Shift+" + key, [&canvas, to = way] { nudgeSelection(canvas, to); })}) {
                // Other widgets have their own use for the arrows. The data keeps these out of the context menu.
                arrow->setShortcutContext(Qt::WidgetShortcut);
                arrow->setData(true);
                canvas.addAction(arrow);
            }
        }
    }

    QMainWindow& window_;
    const WindowParts& parts_;
    QMenuBar& bar_;
};

}  // namespace

void addMenus(QMainWindow& window, const WindowParts& parts) {
    const MenuBuilder builder(window, parts);
    builder.addFileMenu();
    builder.addEditMenu();
    builder.addAddMenu();
    fillModelMenu(*window.findChild<QMenuBar*>()->addMenu("&Model"), parts);
    builder.addViewMenu();
    fillInspectMenu(*window.findChild<QMenuBar*>()->addMenu("&Inspect"), parts);
    builder.addHelpMenu();
    builder.addContextMenu();
    new MenuKeys(&window);
}

}  // namespace sw::editor
