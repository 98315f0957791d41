#include "app/editor/canvas/node_adder.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDropEvent>
#include <QFrame>
#include <QLabel>
#include <QMimeData>
#include <QScreen>

#include <algorithm>
#include "app/editor/canvas/splice.h"
#include "app/editor/panels/operator_list.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/graph/edits.h"
#include "core/infer/place.h"
#include "core/io/files.h"
#include "core/io/named_arrays.h"

namespace sw::editor {
namespace {

QStringList localFilesOf(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile()) files << url.toLocalFile();
    return files;
}

QString titleOf(const Placement& placement) {
    return !placement.wires.empty()     ? "Insert after " + toQString(placement.source.node)
           : placement.source.isWired() ? "Add after " + toQString(placement.source.node)
           : !placement.targets.empty() ? "Add before " + toQString(placement.targets.front().node)
                                        : "Add a node";
}

bool isGraphPath(const QString& file) {
    return formatNamedBy(file.toStdString()) != nullptr;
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
    Placement placement{{right + wireBendWidth, figure.outputAt(port).y()},
                        {document_.graph().idOf(value.slot), value.port}};
    const std::vector<Slot> readers = document_.shown().readersOf(slot);
    for (const Slot reader : std::set(readers.begin(), readers.end()))
        for (int input = 0; const Source source : document_.shown().inputsOf(reader))
            if (const Hit end{Hit::Part::Input, reader, input++}; source == value) placement.wires.push_back(end);
    return placement;
}

std::optional<OperatorChoice> NodeAdder::choiceIn(const QMimeData& data) const {
    if (!data.hasFormat(operatorMimeType)) return {};
    const QString label = data.data(operatorMimeType);
    for (const OperatorChoice& choice : searchOperators(label.section(' ', 0, 0), document_.model()))
        if (choice.label() == label) return choice;
    const std::vector<OperatorChoice> choices = searchOperators(label, document_.model());
    return choices.empty() ? std::nullopt : std::optional(choices.front());
}

bool NodeAdder::holdsWeights(const QString& file, QPointF at) const {
    if (!holdsNamedArrays(file.toStdString()) || inputAt(at) != noSlot || document_.model().nodeCount() == 0)
        return false;
    bool namesLayers = false;
    try {
        readNamedArrays(file.toStdString(), [&](const std::vector<std::string>& names) {
            namesLayers =
                std::ranges::any_of(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
            return std::vector<std::string>();
        });
    } catch (const Error&) {
        return false;  // Reading it as an array says what is wrong.
    }
    return namesLayers ||
           (holdsLayers(document_.mainLevel().inference) && file.endsWith(".safetensors", Qt::CaseInsensitive));
}

void NodeAdder::search(const Placement& first) {
    const auto placement = std::make_shared<Placement>(first);
    auto* list = new OperatorList(
        OperatorList::Use::Popup, document_, [placement] { return placement->source; },
        [placement](const OperatorChoice& choice) {
            return placement->targets.empty() || choice.op->role != Role::Output;
        });
    QLabel* title = makeLabel(titleOf(first), "heading");
    QFrame* popup = makeSearchPopup(canvas_, title, list);
    // It stays open for the next one, since a key that is typed while a popup opens may be lost.
    connect(list, &OperatorList::chosen, this, [=, this](const OperatorChoice& choice, bool continues) {
        if (!continues) popup->close();
        add(choice, *placement);
        if (!continues) return;
        *placement = nextPlacement();
        title->setText(titleOf(*placement));
        moveBeside(*popup, *placement);
        list->startOver();
    });
    moveBeside(*popup, first);
    popup->show();
    list->setFocus();
}

void NodeAdder::moveBeside(QWidget& popup, const Placement& placement) {
    const QRect room = QRect(canvas_.mapToGlobal(QPoint()), canvas_.size()) & canvas_.screen()->availableGeometry();
    const auto wanted = [&] { return canvas_.mapToGlobal(canvas_.camera().toScreen(placement.at).toPoint()); };
    // The view makes room, so that the popup does not hide the node that it follows.
    if (const int excess = wanted().x() + popup.width() - room.right(); excess > 0 && placement.source.isWired())
        canvas_.setCamera(
            {canvas_.camera().origin + QPointF(excess / canvas_.camera().zoom, 0), canvas_.camera().zoom});
    popup.move(std::max(room.left(), std::min(wanted().x(), room.right() - popup.width())),
               std::max(room.top(), std::min(wanted().y() - 48, room.bottom() - popup.height())));
}

void NodeAdder::add(const OperatorChoice& choice, Placement placement) {
    const Approach approach = approachFor(document_, choice, placement.source);
    if (!choice.suitsAWire() || approach.kind == Approach::OwnInput) placement.wires.clear();
    // The node that was asked for goes where it was asked for, and the input that it brings goes before it.
    if (!placement.source.isWired())
        placement.at.rx() -= static_cast<double>(approach.nodes.size()) * (newNodeRoom.width() + wireBendWidth);
    const QString what = "Add " + choice.label();
    document_.editTogether([&] {
        for (Node node : approach.nodes) {
            if (approach.kind == Approach::ChangedInput) {
                document_.edit(what, Patch().put(std::move(node)));
                continue;
            }
            node.id = freshId(document_.graph(), node.id);
            if (approach.kind == Approach::Adapted) node.inputs = {placement.source};
            const std::vector<InputPort> targets = std::exchange(placement.targets, {});
            insert({{std::move(node)}}, placement, what);
            placement = nextPlacement();
            placement.targets = targets;
        }
        insert(nodesFor(document_, choice, placement.source), placement, what);
    });
}

void NodeAdder::addFile(const QString& path, QPointF at) {
    try {
        if (const Slot input = inputAt(at); input != noSlot) {
            feedInput(document_, input, path.toStdString());
            document_.select({input});
        } else {
            insert({{inputNodeFor(document_, path.toStdString())}}, {.at = at});
        }
    } catch (const Error& failure) {
        Q_EMIT failed(failure.what());
    }
}

Slot NodeAdder::inputAt(QPointF point) const {
    const Slot slot = canvas_.scene().hitAt(point, 0).slot;
    return document_.graph().node(slot) && document_.inference().checked(slot).is(Role::Input) ? slot : noSlot;
}

void NodeAdder::insert(NewNodes made, const Placement& placement, const QString& what) {
    std::vector<Node>& nodes = made.nodes;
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
    document_.edit(what.isEmpty() ? "Add " + toQString(id) : what,
                   std::move(made.definitions.append(std::move(patch))));
    const Slot slot = document_.graph().slotOf(id);
    document_.select({slot});
    canvas_.reveal(slot);
    if (!QApplication::activePopupWidget()) canvas_.setFocus();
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
        canvas_.showDropTargets(choice->suitsAWire() ? canvas_.placementAt(at).wires : std::vector<Hit>());
    else if (inputAt(at) != noSlot && std::ranges::none_of(localFilesOf(data), isGraphPath))
        canvas_.showDropTargets({{Hit::Part::Body, inputAt(at)}});
    return true;
}

void NodeAdder::drop(const QMimeData& data, QPointF at) {
    if (const auto choice = choiceIn(data))
        add(*choice, choice->suitsAWire() ? canvas_.placementAt(at) : Placement{.at = at});
    for (const QString& file : localFilesOf(data)) {
        if (isGraphPath(file)) {
            Q_EMIT graphDropped(file);
            return;
        }
        if (holdsWeights(file, at))
            Q_EMIT weightsDropped(file);
        else
            addFile(file, at);
    }
}

}  // namespace sw::editor
