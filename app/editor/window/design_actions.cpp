#include "app/editor/window/design_actions.h"

#include <QFileDialog>
#include <QMenu>

#include "app/editor/canvas/canvas_keys.h"
#include "app/editor/document/block_making.h"
#include "app/editor/document/ready_blocks.h"
#include "app/editor/window/main_window.h"
#include "app/pictures/qt_text.h"
#include "core/graph/edits.h"

namespace sw::editor {
namespace {

void beginBlock(Canvas& canvas) {
    Document& document = canvas.document();
    const QRectF chosen = canvas.scene().boundsOf({document.selectedBoxes().begin(), document.selectedBoxes().end()});
    const QRectF seen = chosen & canvas.camera().view(canvas.size());
    openField(
        canvas, {seen.isEmpty() ? canvas.pointOfInterest() : seen.topLeft(), QSizeF(NodeFigure::width, 0)},
        toQString(freshBlockName(document)),
        [&document](const QString& name) { makeBlock(document, name.trimmed().toStdString()); }, OnLeaving::Cancel);
    canvas.showHint("Name the block, and press Enter.", true);
}

/// The block that the selected node uses, or else the one that has been entered.
std::optional<std::string> chosenBlock(const Document& document) {
    const Slot slot = document.current();
    if (slot == noSlot || !document.inference().checked(slot).is(Role::Block)) return document.block();
    return blockAt(document.model(), [&] {
        UsePath path = document.location().uses;
        path.push_back({document.graph().idOf(slot)});
        return path;
    }());
}

}  // namespace

void addBlockActions(QMenu& menu, const WindowParts& parts) {
    Document& document = parts.document;
    Canvas& canvas = *parts.canvas;
    QAction* make = menu.addAction("Ma&ke a Block…", &menu, [&canvas] { beginBlock(canvas); });
    make->setShortcut(QKeySequence("B"));
    canvas.addAction(make);
    QAction* keep = menu.addAction("Keep the Block in the Librar&y", &menu, [&parts] {
        try {
            const std::string block = *chosenBlock(parts.document);
            saveToLibrary(parts.document.model(), parts.document.folder(), block);
            parts.canvas->showHint(toQString(quote(block) + " is in your library. Search finds it in any graph."),
                                   true);
        } catch (const Error& failure) {
            parts.files.showFailure(failure.what());
        }
    });
    const auto follow = [make, keep, &document] {
        make->setEnabled(!document.selection().empty());
        keep->setEnabled(chosenBlock(document).has_value());
    };
    QObject::connect(&document, &Document::selectionChanged, &menu, follow);
    QObject::connect(&menu, &QMenu::aboutToShow, &menu, follow);
    follow();
}

void addWeightsActions(QMenu& menu, const WindowParts& parts) {
    QAction* load = menu.addAction("&Load Trained Weights…", &menu, [&parts] {
        const QString path =
            QFileDialog::getOpenFileName(parts.canvas->window(), "Load trained weights",
                                         toQString(parts.document.folder().string()), "Weights (*.safetensors *.npz)");
        if (!path.isEmpty()) parts.files.loadTrained(path);
    });
    load->setShortcut(QKeySequence("Ctrl+Shift+O"));
    QAction* drop = menu.addAction("&Forget Trained Weights", &menu, [&document = parts.document] {
        if (document.block()) document.goTo({});
        document.edit("Forget Trained Weights", dropTrainedWeights(document.model()));
    });
    const auto follow = [drop, &document = parts.document] { drop->setEnabled(document.model().weights() != nullptr); };
    QObject::connect(&parts.document, &Document::changed, &menu, follow);
    QObject::connect(&parts.document, &Document::replaced, &menu, follow);
    follow();
}

}  // namespace sw::editor
