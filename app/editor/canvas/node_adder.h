#pragma once

#include "app/editor/canvas/canvas.h"
#include "app/editor/document/new_nodes.h"

class QMimeData;

namespace sw::editor {

/// The ways that a node gets onto the canvas: from a search, from the palette, or as a dropped file.
class NodeAdder : public QObject {
    Q_OBJECT

public:
    explicit NodeAdder(Canvas& canvas);

    /// After the selected node and in the wires that leave it, if there is one with an output; else at the point of
    /// interest.
    Placement nextPlacement() const;
    /// Opens a search, which lists first what fits the placement's wire.
    void search(const Placement& first);
    /// With whatever must stand before it, as one undo step.
    void add(const OperatorChoice& choice, Placement placement);
    /// A picture or an array becomes the data of the input that is there, or else a new input.
    void addFile(const QString& path, QPointF at);

Q_SIGNALS:
    void graphDropped(const QString& path);
    void weightsDropped(const QString& path);
    void failed(const QString& reason);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void moveBeside(QWidget& popup, const Placement& placement);
    void drop(const QMimeData& data, QPointF at);
    /// `noSlot` if there is no `input` node at this point.
    Slot inputAt(QPointF point) const;
    /// The first node goes at the placement, and the rest are constants that fold into it.
    void insert(NewNodes made, const Placement& placement, const QString& what = {});
    std::optional<OperatorChoice> choiceIn(const QMimeData& data) const;
    bool holdsWeights(const QString& file, QPointF at) const;

    Canvas& canvas_;
    Document& document_;
};

}  // namespace sw::editor
