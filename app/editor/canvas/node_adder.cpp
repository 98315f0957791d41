#include "app/editor/canvas/node_adder.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QFrame>
#include <QLabel>
#include <QMimeData>
#include <QScreen>

#include <algorithm>
#include "app/editor/canvas/splice.h"
#include "app/editor/panels/operator_list.h"
#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/io/files.h"

namespace sw::editor {
namespace {

QStringList localFilesOf(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile()) files << url.toLocalFile();
    return files;
}

std::optional<OperatorChoice> choiceIn(const QMimeData& data) {
    if (!data.hasFormat(operatorMimeType)) return {};
    const std::vector<OperatorChoice> choices = searchOperators(data.data(operatorMimeType));
    return choices.empty() ? std::nullopt : std::optional(choices.front());
}

bool isGraphPath(const QString& file) {
    return formatNamedBy(file.toStdString()) != nullptr;
}

/// Whether data can go through it.
bool suitsAWire(const Operator& op) {
    return !op.inputs.ports.empty() && op.role != Role::Output;
}

}  // namespace

NodeAdder::NodeAdder(Canvas& canvas) : QObject(&canvas), canvas_(canvas), document_(canvas.document()) {
    canvas.setAcceptDrops(true);
    canvas.installEventFilter(this);
    connect(&canvas, &Canvas::searchRequested, this, &NodeAdder::search);
}

Placement NodeAdder::nextPlacement() const {
    const Slot slot = document_.shown().boxOf(document_.currentBox());
    const int port = document_.currentPort();
    if (slot == noSlot || canvas_.scene().figure(slot).outputs.empty()) return {.at = canvas_.pointOfInterest()};
    const NodeFigure& figure = canvas_.scene().figure(slot);
    const double right = std::max(figure.bounds().right(), figure.corner.x() + newNodeRoom.width());
    const Source value = document_.shown().valueOf(slot, port);
    return {.at = {right + wireBendWidth, figure.outputAt(port).y()},
            .source = {document_.graph().idOf(value.slot), value.port}};
}

void NodeAdder::search(const Placement& placement) {
    std::set<const Operator*> fitting;
    for (const Operator& op : allOperators())
        if (placement.source.isWired()
                ? (placement.wires.empty() || suitsAWire(op)) && canRead(document_, op, placement.source)
                : placement.targets.empty() || op.role != Role::Output)
            fitting.insert(&op);
    const QString title = !placement.wires.empty()     ? "Insert after " + toQString(placement.source.node)
                          : placement.source.isWired() ? "Add after " + toQString(placement.source.node)
                          : !placement.targets.empty() ? "Add before " + toQString(placement.targets.front().node)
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
        if (const Slot input = inputAt(at); input != noSlot) {
            feedInput(document_, input, path.toStdString());
            document_.select({input});
        } else {
            insert({inputNodeFor(document_, path.toStdString())}, {.at = at});
        }
    } catch (const Error& failure) {
        Q_EMIT failed(failure.what());
    }
}

Slot NodeAdder::inputAt(QPointF point) const {
    const Slot slot = canvas_.scene().hitAt(point, 0).slot;
    return document_.graph().node(slot) && document_.inference().checked(slot).is(Role::Input) ? slot : noSlot;
}

void NodeAdder::insert(std::vector<Node> nodes, const Placement& placement) {
    const std::string id = nodes.front().id;
    Patch patch;
    if (placement.wires.empty()) {
        // The port that takes the wire goes where the wire was let go.
        const QPointF port = NodeFigure().inputAt(0) + QPointF(placement.targets.empty() ? 0 : newNodeRoom.width(), 0);
        const QPointF corner = canvas_.scene().freeCorner({placement.at - port, newNodeRoom});
        patch.put(nodes.front()).place(id, Position{std::round(corner.x()), std::round(corner.y())});
    } else {
        patch = splicePatch(canvas_, nodes.front(), placement.wires, placement.at.x() - NodeFigure::width / 2);
    }
    for (size_t k = 1; k < nodes.size(); ++k) patch.put(std::move(nodes[k]));
    patch.append(plugPatch(document_.graph(), {id, 0}, placement.targets));
    document_.edit("Add " + toQString(id), std::move(patch));
    const Slot slot = document_.graph().slotOf(id);
    document_.select({slot});
    canvas_.reveal(slot);
    canvas_.setFocus();
}

bool NodeAdder::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::DragLeave) canvas_.showDropTargets({});
    if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove && event->type() != QEvent::Drop)
        return false;
    auto* drag = static_cast<QDropEvent*>(event);
    const QMimeData& data = *drag->mimeData();
    if (!data.hasFormat(operatorMimeType) && localFilesOf(data).empty()) return false;
    drag->setDropAction(Qt::CopyAction);
    drag->accept();
    const QPointF at = canvas_.camera().toScene(drag->position());
    canvas_.showDropTargets({});
    if (event->type() == QEvent::Drop)
        drop(data, at);
    else if (const auto choice = choiceIn(data))
        canvas_.showDropTargets(suitsAWire(*choice->op) ? canvas_.placementAt(at).wires : std::vector<Hit>());
    else if (inputAt(at) != noSlot && std::ranges::none_of(localFilesOf(data), isGraphPath))
        canvas_.showDropTargets({{Hit::Part::Body, inputAt(at)}});
    return true;
}

void NodeAdder::drop(const QMimeData& data, QPointF at) {
    if (const auto choice = choiceIn(data))
        add(*choice, suitsAWire(*choice->op) ? canvas_.placementAt(at) : Placement{.at = at});
    for (const QString& file : localFilesOf(data)) {
        if (isGraphPath(file)) {
            Q_EMIT graphDropped(file);
            return;
        }
        addFile(file, at);
    }
}

}  // namespace sw::editor
