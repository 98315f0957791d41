#include "app/editor/canvas/canvas.h"

#include <QLabel>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include "app/editor/canvas/framing.h"
#include "app/editor/canvas/navigation.h"
#include "app/editor/canvas/scene_painter.h"
#include "app/editor/document/grouping.h"
#include "app/editor/viewer/previews.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

constexpr double legibleZoom = 0.75;

}  // namespace

Canvas::Canvas(Document& document, Previews& previews)
    : document_(document), previews_(previews), scene_(document.shown()), hint_(makeLabel({}, "hint")) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(320, 200);
    setAccessibleName("Graph");
    hint_->setObjectName("hint");
    hint_->setParent(this);
    hint_->hide();

    connect(&document, &Document::opening, this, [this] {
        camerasLeft_.clear();
        untouched_ = true;
    });
    for (const auto signal : {&Document::replaced, &Document::navigated})
        connect(&document, signal, this, &Canvas::arrive);
    connect(&document, &Document::changed, this, [this](const Changes& changes, const std::vector<Slot>& affected) {
        // A key can change nodes in mid-gesture, and the gesture may hold one that is gone.
        const bool reprojected = !document_.shown().outlasts(changes);
        if ((!changes.nodes.empty() || (reprojected && !document_.isDragging())) && takeGesture()) document_.endDrag();
        untouched_ = false;
        dropTargets_.clear();
        const size_t frameCount = scene_.frames().size();
        scene_.update(changes, affected);
        if (reprojected || !changes.nodes.empty()) scene_.select(document_.selectedBoxes());
        if (scene_.frames().size() != frameCount) selectFrame(-1);
        refresh();
    });
    connect(&document, &Document::selectionChanged, this, [this] {
        scene_.select(document_.selectedBoxes());
        if (!gesture_) hint_->hide();
        if (!document_.selectedBoxes().empty()) selectFrame(-1);
        update();
    });
    connect(&previews, &Previews::updated, this, qOverload<>(&QWidget::update));
}

Canvas::~Canvas() {
    // A field that is open loses the focus as it goes, and must not call back into what is left of the canvas.
    for (QWidget* field : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) field->blockSignals(true);
}

const Theme& Canvas::theme() const {
    return themeOf(*this);
}

void Canvas::setCamera(const Camera& camera) {
    camera_ = camera;
    untouched_ = false;
    refresh();
}

void Canvas::zoomBy(double factor) {
    setCamera(camera_.zoomed(factor, QRectF(rect()).center()));
}

void Canvas::fit(const std::vector<Slot>& boxes) {
    setCamera(Camera::fitting(scene_.boundsOf(boxes), size()));
}

void Canvas::fitEverything() {
    QRectF bounds = scene_.boundsOf(document_.shown().boxes());
    for (const Frame& frame : scene_.frames()) bounds |= frame.box;
    for (const OpenGroup& open : scene_.openGroups()) bounds |= open.frame.box;
    // Wires that go round the boxes need some room too.
    setCamera(Camera::fitting(bounds.isNull() ? bounds : bounds.adjusted(-10, -6, 10, 6), size()));
}

void Canvas::reveal(Slot slot) {
    document_.uncover(slot);
    if (!document_.graph().node(slot) && !document_.shown().standIn(slot)) return;
    const QRectF node = scene_.figure(slot).bounds().adjusted(-16, -16, 16, 16);
    const QRectF view = camera_.view(size());
    if (detailAt(camera_.zoom) != Detail::Full || !view.adjusted(-400, -400, 400, 400).intersects(node)) {
        setCamera(Camera{{}, std::max(camera_.zoom, legibleZoom)}.centredOn(node.center(), size()));
        return;
    }
    if (view.contains(node)) return;
    setCamera({{std::min(node.left(), std::max(view.left(), node.right() - view.width())),
                std::min(node.top(), std::max(view.top(), node.bottom() - view.height()))},
               camera_.zoom});
}

QPointF Canvas::pointOfInterest() const {
    const QPoint pointer = mapFromGlobal(QCursor::pos());
    return camera_.toScene(rect().contains(pointer) ? pointer : rect().center());
}

Placement Canvas::placementAt(QPointF point) const {
    const QPointF reach = QPointF(14, 14) / camera_.zoom;
    if (scene_.hitAt(point, 0).part != Hit::Part::Nothing) return {.at = point};
    const std::vector<Hit> wires = scene_.wiresIn({point - reach, point + reach});
    if (wires.empty()) return {.at = point};
    const Source source = document_.shown().inputsOf(wires[0].slot)[wires[0].port];
    return {.at = point, .source = {document_.graph().idOf(source.slot), source.port}, .wires = wires};
}

std::optional<Frame> Canvas::selectedFrame() const {
    const auto found = std::ranges::find(scene_.frames(), selectedFrame_, &Frame::index);
    return found == scene_.frames().end() ? std::nullopt : std::optional(*found);
}

void Canvas::selectFrame(int index) {
    if (index >= 0) document_.select({});
    if (std::exchange(selectedFrame_, index) == index) return;
    Q_EMIT frameSelectionChanged();
    update();
}

void Canvas::showDropTargets(std::vector<Hit> targets) {
    dropTargets_ = std::move(targets);
    update();
}

void Canvas::showHint(const QString& text, bool isPrompt) {
    setRole(*hint_, isPrompt ? "prompt" : "hint");
    hint_->setText(text);
    hint_->setWordWrap(false);
    hint_->setWordWrap(hint_->sizeHint().width() > width() - 24);
    const int hintWidth = hint_->wordWrap() ? width() - 24 : hint_->sizeHint().width();
    const int hintHeight = hint_->wordWrap() ? hint_->heightForWidth(hintWidth) : hint_->sizeHint().height();
    hint_->setGeometry(12, height() - hintHeight - 12, hintWidth, hintHeight);
    hint_->setVisible(!text.isEmpty());
}

Hit Canvas::hitAt(QPointF onScreen) const {
    const bool showsPorts = detailAt(camera_.zoom) == Detail::Full;
    return scene_.hitAt(camera_.toScene(onScreen), showsPorts ? 9 / std::min(camera_.zoom, 1.0) : 0);
}

QString Canvas::tipAt(QPointF onScreen) const {
    const Hit hit = hitAt(onScreen);
    if (hit.part == Hit::Part::Nothing) return {};
    const NodeFigure& figure = scene_.figure(hit.slot);
    QStringList lines{figure.name, figure.caption};
    if (const StandIn* box = document_.shown().standIn(hit.slot)) {
        for (const Source value : box->kind == StandIn::Kind::Exit ? box->inputs : box->outputs)
            if (const Fact* fact = document_.inference().fact(value)) lines << toQString(toString(*fact));
    } else {
        lines.front() = toQString(document_.graph().idOf(hit.slot));
        for (const Fact& fact : document_.inference().outputs(hit.slot)) lines << toQString(toString(fact));
    }
    if (!figure.amount.isEmpty()) lines << figure.amount + " parameters";
    if (!figure.complaint.isEmpty()) lines << figure.complaint;
    return plainTip(lines.join('\n'));
}

void Canvas::arrive() {
    const auto cameraLeftAt = [this](const Location& location) {
        return std::ranges::find(camerasLeft_, location, &std::pair<Location, Camera>::first);
    };
    if (!untouched_ && location_ != document_.location()) camerasLeft_.emplace_back(location_, camera_);
    unseen_ = true;
    location_ = document_.location();
    takeGesture();
    scene_.rebuild();
    selectFrame(-1);
    if (const auto left = cameraLeftAt(location_); left != camerasLeft_.end()) {
        setCamera(left->second);
        camerasLeft_.erase(left);
    } else {
        showOpeningView();
    }
}

void Canvas::showOpeningView() {
    constexpr double leastOpeningZoom = 0.3;
    const std::vector<Slot> boxes = document_.shown().boxes();
    fitEverything();
    if (!boxes.empty() && camera_.zoom < leastOpeningZoom) {
        // The whole could not be read, so start where the data does.
        const Slot start = std::ranges::min(boxes, {}, [&](Slot box) {
            const bool isInput = document_.graph().node(box) ? document_.inference().checked(box).is(Role::Input)
                                                             : document_.shown().inputsOf(box).empty();
            return std::pair(!isInput, scene_.roughBox(box).x());
        });
        const QRectF first = scene_.figure(start).bounds();
        setCamera({{first.left() - 20, first.center().y() - height() / legibleZoom / 2}, legibleZoom});
    }
    untouched_ = true;
    fittedSize_ = size();
}

void Canvas::refresh() {
    const bool showsThumbnails = detailAt(camera_.zoom) != Detail::Boxes;
    previews_.watch(showsThumbnails ? scene_.nodesIn(camera_.view(size())) : std::vector<Slot>());
    Q_EMIT viewChanged();
    update();
}

std::unique_ptr<Gesture> Canvas::takeGesture() {
    unsetCursor();
    hint_->hide();
    dropTargets_.clear();
    scene_.lift(noSlot);
    update();
    return std::move(gesture_);
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), tipAt(help->pos()), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* pinch = static_cast<QNativeGestureEvent*>(event);
        // Qt leaves this event's own position relative to the window.
        if (pinch->gestureType() == Qt::ZoomNativeGesture)
            setCamera(camera_.zoomed(1 + pinch->value(), mapFromGlobal(pinch->globalPosition())));
        return true;
    }
    // With Ctrl, the right button cuts wires.
    if (event->type() == QEvent::ContextMenu &&
        (gesture_ || static_cast<QContextMenuEvent*>(event)->modifiers().testFlag(Qt::ControlModifier)))
        return true;
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent*) {
    unseen_ = false;
    QPainter painter(this);
    paintGrid(painter, theme(), camera_, size());
    painter.setTransform(camera_.transform());
    paintGraph(painter, *this, previews_, gesture_ ? gesture_->heldWire() : Hit());
    for (const Hit target : dropTargets_) paintDropTarget(painter, *this, target);
    if (gesture_) gesture_->paint(painter);
}

void Canvas::resizeEvent(QResizeEvent*) {
    // A notice, or a panel that follows the selection, must not move the graph, unless it would hide much of it.
    const bool isWindowResized = std::exchange(windowWidth_, window()->width()) != window()->width();
    const bool isCramped = 4 * width() < 3 * fittedSize_.width() || 6 * height() < 5 * fittedSize_.height();
    const bool isIdle = document_.selectedBoxes().empty() && width() != fittedSize_.width();
    if (untouched_ && (isWindowResized || unseen_ || isCramped || isIdle))
        showOpeningView();
    else
        refresh();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (gesture_) return;
    const QPointF point = event->position();
    const Hit hit = hitAt(point);
    const bool extend = event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
    gestureButton_ = event->button();
    const Frame* frame = scene_.frameAt(camera_.toScene(point));
    if (event->button() == Qt::RightButton && event->modifiers().testFlag(Qt::ControlModifier)) {
        gesture_ = cutGesture(*this, point);
    } else if (event->button() == Qt::RightButton) {
        if (hit.slot != noSlot && !document_.selectedBoxes().contains(hit.slot)) document_.select({hit.slot});
    } else if (event->button() != Qt::LeftButton || spaceHeld_) {
        gesture_ = panGesture(*this, point);
    } else if (hit.part == Hit::Part::Nothing && frame) {
        gesture_ = frameGesture(*this, point, *frame);
    } else if (hit.part == Hit::Part::Nothing) {
        selectFrame(-1);
        gesture_ = bandGesture(*this, point, extend);
    } else if (hit.part == Hit::Part::Body) {
        gesture_ = moveGesture(*this, point, hit.slot, extend);
    } else {
        gesture_ = wireGesture(*this, point, hit);
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (gesture_) {
        gesture_->move(event->position());
        update();
        return;
    }
    const Hit::Part part = hitAt(event->position()).part;
    const bool onPort = part == Hit::Part::Input || part == Hit::Part::Output;
    setCursor(spaceHeld_ ? Qt::OpenHandCursor : onPort ? Qt::CrossCursor : Qt::ArrowCursor);
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (gesture_ && event->button() == gestureButton_) takeGesture()->finish();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const Hit hit = hitAt(event->position());
    const bool plain = event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier && !spaceHeld_;
    const Placement placement = placementAt(camera_.toScene(event->position()));
    const Frame* frame = scene_.frameAt(placement.at);
    const auto titled = std::ranges::find_if(
        scene_.openGroups(), [&](const OpenGroup& open) { return open.frame.handle().contains(placement.at); });
    if (plain && hit.part == Hit::Part::Nothing && titled != scene_.openGroups().end()) {
        takeGesture();
        foldGroup(document_, titled->group);
    } else if (plain && hit.part == Hit::Part::Nothing && frame) {
        takeGesture();
        selectFrame(frame->index);
        beginFrameText(*this);
    } else if (plain && (hit.part == Hit::Part::Nothing || !placement.wires.empty())) {
        // A shape tag counts as its port, and covers most of a short wire.
        takeGesture();
        Q_EMIT searchRequested(placement);
    } else if (plain && hit.part == Hit::Part::Input) {
        takeGesture();
        Q_EMIT portEntryRequested(hit.slot, hit.port);
    } else if (plain && hit.part == Hit::Part::Body) {
        document_.select({hit.slot});
        if (!enterSelected(*this)) Q_EMIT renameRequested();
    } else {
        mousePressEvent(event);
    }
}

void Canvas::wheelEvent(QWheelEvent* event) {
    setCamera(camera_.zoomed(std::pow(1.2, event->angleDelta().y() / 120.0), event->position()));
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Space) {
        spaceHeld_ = true;
        if (!gesture_) setCursor(Qt::OpenHandCursor);
    } else if (event->key() == Qt::Key_Escape && gesture_) {
        takeGesture()->cancel();
    } else if (event->key() == Qt::Key_Escape) {
        if (selectedFrame_ < 0 && leave(*this)) return;
        selectFrame(-1);
        document_.select({});
    } else {
        QWidget::keyPressEvent(event);
    }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Space || event->isAutoRepeat()) return;
    spaceHeld_ = false;
    if (!gesture_) unsetCursor();
}

void Canvas::focusOutEvent(QFocusEvent*) {
    // The release of a key or button now goes elsewhere.
    spaceHeld_ = false;
    if (gesture_) takeGesture()->cancel();
}

}  // namespace sw::editor
