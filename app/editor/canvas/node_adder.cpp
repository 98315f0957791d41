#include "app/editor/canvas/node_adder.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QFrame>
#include <QLabel>
#include <QMimeData>
#include <QScreen>

#include "app/editor/panels/operator_list.h"
#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/io/files.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

/// About what a node takes with its shape tag, before it exists to be measured.
constexpr QSizeF newNodeRoom(NodeFigure::width + 92, 195);
constexpr QSizeF newConstantRoom(NodeFigure::width + 40, 91);

QStringList localFilesOf(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile()) files << url.toLocalFile();
    return files;
}

}  // namespace

NodeAdder::NodeAdder(Canvas& canvas) : QObject(&canvas), canvas_(canvas), document_(canvas.document()) {
    canvas.setAcceptDrops(true);
    canvas.installEventFilter(this);
    connect(&canvas, &Canvas::searchRequested, this, &NodeAdder::search);
}

Placement NodeAdder::nextPlacement() const {
    const Slot slot = document_.current();
    if (slot == noSlot || canvas_.scene().figure(slot).outputs.empty()) return {.at = canvas_.pointOfInterest()};
    const NodeFigure& figure = canvas_.scene().figure(slot);
    const double right = std::max(figure.bounds().right(), figure.corner.x() + newNodeRoom.width());
    return {.at = {right + wireBendWidth, figure.outputAt(0).y()}, .source = {document_.graph().idOf(slot), 0}};
}

void NodeAdder::search(const Placement& placement) {
    std::set<const Operator*> fitting;
    for (const Operator& op : allOperators())
        if (placement.source.isWired() ? canRead(document_, op, placement.source)
                                       : !placement.target || op.name != "output")
            fitting.insert(&op);
    const QString title = placement.source.isWired() ? "Add after " + toQString(placement.source.node)
                          : placement.target         ? "Add before " + toQString(placement.target->node)
                                                     : "Add a node";
    auto* popup = new QFrame(&canvas_, Qt::Popup);
    popup->setObjectName("search");
    popup->setAttribute(Qt::WA_DeleteOnClose);
    popup->setFixedSize(260, 400);
    auto* list = new OperatorList(OperatorList::Use::Popup, std::move(fitting));
    QVBoxLayout* column = makePanelLayout(popup);
    column->addWidget(makeLabel(title, "heading"));
    column->addWidget(list);
    connect(list, &OperatorList::chosen, this, [this, popup, placement](const OperatorChoice& choice) {
        popup->close();
        add(choice, placement);
    });

    const QPoint wanted = canvas_.mapToGlobal(canvas_.camera().toScreen(placement.at).toPoint());
    const QRect room = QRect(canvas_.mapToGlobal(QPoint()), canvas_.size()) & canvas_.screen()->availableGeometry();
    popup->move(std::max(room.left(), std::min(wanted.x(), room.right() - popup->width())),
                std::max(room.top(), std::min(wanted.y() - 48, room.bottom() - popup->height())));
    popup->show();
    list->setFocus();
}

void NodeAdder::add(const OperatorChoice& choice, const Placement& placement) {
    insert(nodesFor(document_, choice, placement.source), placement);
}

void NodeAdder::addFile(const QString& path, QPointF at) {
    try {
        insert({inputNodeFor(document_, path.toStdString())}, {.at = at});
    } catch (const Error& failure) {
        Q_EMIT failed(failure.what());
    }
}

void NodeAdder::insert(std::vector<Node> nodes, const Placement& placement) {
    const std::string id = nodes.front().id;
    // The port that takes the wire goes where the wire was let go.
    const QPointF port = NodeFigure().inputAt(0) + QPointF(placement.target ? newNodeRoom.width() : 0, 0);
    const QPointF corner = freeCorner({placement.at - port, newNodeRoom}, {});
    QRectF taken(corner, newNodeRoom);
    Patch patch;
    for (Node& node : nodes) {
        QPointF at = corner;
        if (node.id != id) {
            at = freeCorner({corner + QPointF(-newConstantRoom.width() - wireBendWidth, 120), newConstantRoom}, taken);
            taken |= QRectF(at, newConstantRoom);
        }
        const std::string nodeId = node.id;
        patch.put(std::move(node)).place(nodeId, Position{std::round(at.x()), std::round(at.y())});
    }
    if (placement.target) patch.append(plugPatch(document_.graph(), {id, 0}, *placement.target));
    document_.edit("Add " + toQString(id), std::move(patch));
    const Slot slot = document_.graph().slotOf(id);
    document_.select({slot});
    canvas_.reveal(slot);
    canvas_.setFocus();
}

QPointF NodeAdder::freeCorner(QRectF wanted, const QRectF& alsoTaken) const {
    for (int tries = 0; tries < 100; ++tries) {
        QRectF obstacles = canvas_.scene().boundsOf(canvas_.scene().nodesIn(wanted));
        if (alsoTaken.intersects(wanted)) obstacles |= alsoTaken;
        if (obstacles.isNull()) break;
        wanted.moveTop(obstacles.bottom() + 20);
    }
    return wanted.topLeft();
}

bool NodeAdder::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove && event->type() != QEvent::Drop)
        return false;
    auto* drag = static_cast<QDropEvent*>(event);
    const QMimeData& data = *drag->mimeData();
    if (!data.hasFormat(operatorMimeType) && localFilesOf(data).empty()) return false;
    drag->setDropAction(Qt::CopyAction);
    drag->accept();
    if (event->type() == QEvent::Drop) drop(data, canvas_.camera().toScene(drag->position()));
    return true;
}

void NodeAdder::drop(const QMimeData& data, QPointF at) {
    if (data.hasFormat(operatorMimeType)) {
        const std::vector<OperatorChoice> choices = searchOperators(data.data(operatorMimeType));
        if (!choices.empty()) add(choices.front(), {.at = at});
    }
    for (const QString& file : localFilesOf(data)) {
        if (extensionOf(file.toStdString()) == ".json") {
            Q_EMIT graphDropped(file);
            return;
        }
        addFile(file, at);
    }
}

}  // namespace sw::editor
