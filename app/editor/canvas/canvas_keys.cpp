#include "app/editor/canvas/canvas_keys.h"

#include <QApplication>
#include <QLineEdit>
#include <QShortcut>

#include "app/editor/canvas/framing.h"
#include "core/tensor/error.h"

namespace sw::editor {

void selectNeighbour(Canvas& canvas, QPointF direction) {
    Document& document = canvas.document();
    const Projection& shown = document.shown();
    const Slot from = document.currentBox();
    const std::vector<Slot> readers = from == noSlot ? std::vector<Slot>() : shown.readersOf(from);
    const QPointF origin =
        from == noSlot ? canvas.camera().view(canvas.size()).center() : canvas.scene().figure(from).corner;
    const auto isWiredTo = [&](Slot slot) {
        const auto comesFromIt = [&](Source value) { return shown.originOf(value).slot == slot; };
        return from != noSlot && direction.y() == 0 &&
               (std::ranges::count(readers, slot) > 0 || std::ranges::any_of(shown.inputsOf(from), comesFromIt));
    };
    std::vector<Slot> candidates = shown.boxes();
    // Rows are reached by going up and down within their node.
    if (const Slot node = from == noSlot ? noSlot : shown.boxOf(from); node != noSlot && direction.y() != 0)
        for (const Source value : shown.inputsOf(node))
            if (shown.isRow(value.slot) && shown.boxOf(value.slot) == node) candidates.push_back(value.slot);
    Slot best = noSlot;
    std::pair leastCost(true, std::numeric_limits<double>::infinity());
    for (const Slot slot : candidates) {
        const QPointF offset =
            (shown.isRow(slot) ? canvas.scene().figure(slot).corner : canvas.scene().roughBox(slot).topLeft()) - origin;
        const double along = QPointF::dotProduct(offset, direction);
        if (from != noSlot && along <= 0) continue;
        const std::pair cost(!isWiredTo(slot), std::abs(along) + 3 * (offset - along * direction).manhattanLength());
        if (cost >= leastCost) continue;
        leastCost = cost;
        best = slot;
    }
    if (best == noSlot) return;
    document.select({best});
    canvas.reveal(best);
}

void nudgeSelection(Canvas& canvas, QPointF direction) {
    moveFrame(canvas, 16 * direction);
    Patch patch;
    for (const Slot slot : canvas.document().selectedBoxes()) {
        if (!canvas.document().shown().isBox(slot)) continue;
        const QPointF corner = canvas.scene().figure(slot).corner + 16 * direction;
        patch.place(canvas.document().graph().idOf(slot), Position{corner.x(), corner.y()});
    }
    canvas.document().edit("Move", std::move(patch));
}

void openField(Canvas& canvas, const QRectF& place, const QString& text,
               const std::function<void(const QString&)>& commit, OnLeaving leaving) {
    auto* field = new QLineEdit(text, &canvas);
    field->setObjectName("rename");
    const int width = std::max(140, qRound(place.width() * canvas.camera().zoom));
    field->setGeometry({canvas.camera().toScreen(place.topLeft()).toPoint(), QSize(width, field->sizeHint().height())});
    field->selectAll();
    field->show();
    field->setFocus();

    const auto close = [field, &canvas] {
        field->blockSignals(true);
        if (field->hasFocus()) canvas.setFocus();
        field->hide();
        field->deleteLater();
        canvas.showHint({});
    };
    new QShortcut(Qt::Key_Escape, field, field, close, Qt::WidgetShortcut);
    for (const auto signal : {&Document::replaced, &Document::navigated})
        QObject::connect(&canvas.document(), signal, field, close);

    QObject::connect(field, leaving == OnLeaving::Commit ? &QLineEdit::editingFinished : &QLineEdit::returnPressed,
                     field, [field, &canvas, commit, close] {
                         try {
                             commit(field->text());
                             close();
                         } catch (const Error& refusal) {
                             canvas.showHint(refusal.what());
                         }
                     });
    // Qt reports no end of editing for a field that is left unchanged.
    QObject::connect(qApp, &QApplication::focusChanged, field, [field, close](const QWidget* from) {
        if (from == field && !field->signalsBlocked()) close();
    });
}

void beginPortEntry(Canvas& canvas, Slot node, int port) {
    Document& document = canvas.document();
    if (!document.graph().node(node)) return;
    const InputPort target{document.graph().idOf(node), port};
    openField(canvas, canvas.scene().figure(node).rowAt(port).translated(0, -4), {},
              [&document, target](const QString& text) {
                  if (!text.trimmed().isEmpty() && document.graph().find(target.node))
                      typeIntoPort(document, target, text);
              });
    canvas.showHint("Type a number, several, or the name of a node.", true);
}

void beginRename(Canvas& canvas) {
    Document& document = canvas.document();
    const Slot slot = document.current();
    if (document.selection().size() > 1) canvas.showHint("Select just one node to rename it.");
    if (slot == noSlot) return;
    canvas.reveal(slot);
    const NodeFigure& figure = canvas.scene().figure(slot);
    openField(canvas, {figure.corner, QSizeF(NodeFigure::width, 0)}, toQString(document.graph().idOf(slot)),
              [&document, slot](const QString& name) {
                  if (document.graph().node(slot)) rename(document, slot, name.toStdString());
              });
}

}  // namespace sw::editor
