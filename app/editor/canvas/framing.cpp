#include "app/editor/canvas/framing.h"

#include "app/editor/canvas/canvas_keys.h"

namespace sw::editor {
namespace {

/// A note never hides any of its text.
Frame resizedBy(Frame frame, QPointF shift) {
    frame.box.setSize((frame.box.size() + QSizeF(shift.x(), shift.y())).expandedTo(Frame::leastSize));
    if (frame.isNote) frame.box.setHeight(std::max(frame.box.height(), heightOfText(frame)));
    return frame;
}

/// A frame and all that moves with it, where they stood to begin with.
class FrameContents {
public:
    FrameContents(const Scene& scene, const Frame& frame) {
        for (const Slot slot : nodesHeldBy(scene, frame)) corners_.emplace_back(slot, scene.figure(slot).corner);
        for (const Frame& other : scene.frames())
            if (goesWith(other, frame)) frames_.push_back(other);
    }

    Patch movedBy(const Graph& graph, QPointF shift) const {
        const QPointF whole(std::round(shift.x()), std::round(shift.y()));
        std::vector<Frame> moved = frames_;
        for (Frame& frame : moved) frame.box.translate(whole);
        Patch patch = putFrames(graph, moved);
        // Every edit of a drag must assign the same things, or none.
        if (patch.empty()) return patch;
        for (const auto& [slot, corner] : corners_)
            patch.place(graph.idOf(slot), Position{corner.x() + whole.x(), corner.y() + whole.y()});
        return patch;
    }

private:
    std::vector<std::pair<Slot, QPointF>> corners_;
    std::vector<Frame> frames_;
};

class FrameGesture : public Gesture {
public:
    FrameGesture(Canvas& canvas, QPointF start, const Frame& frame)
        : canvas_(canvas),
          start_(start),
          held_(canvas.camera().toScene(start)),
          frame_(frame),
          contents_(canvas.scene(), frame) {
        canvas.selectFrame(frame.index);
    }

    void move(QPointF point) override {
        Document& document = canvas_.document();
        if (!canvas_.selectedFrame() || (!moving_ && !isDrag(start_, point))) return;
        if (!std::exchange(moving_, true)) document.beginDrag();
        const QPointF shift = canvas_.camera().toScene(point) - held_;
        if (frame_.grip().contains(held_))
            document.edit("Resize", putFrames(document.graph(), {resizedBy(frame_, shift)}));
        else
            document.edit("Move", contents_.movedBy(document.graph(), shift));
    }

    void finish() override { canvas_.document().endDrag(); }
    void cancel() override { canvas_.document().cancelDrag(); }

private:
    Canvas& canvas_;
    QPointF start_;
    QPointF held_;
    Frame frame_;
    FrameContents contents_;
    bool moving_ = false;
};

void showFrame(Canvas& canvas, const Frame& frame) {
    canvas.selectFrame(frame.index);
    const QRectF start(frame.box.topLeft(), Frame::leastSize);
    if (!canvas.camera().view(canvas.size()).contains(start))
        canvas.setCamera(canvas.camera().centredOn(start.center(), canvas.size()));
}

void putNewFrame(Canvas& canvas, Frame frame) {
    frame.index = -1;
    frame.group = canvas.document().location().group;
    canvas.document().edit(frame.isNote ? "Add a Note" : "Add a Frame", putFrames(canvas.document().graph(), {frame}));
    showFrame(canvas, canvas.scene().frames().back());
}

/// The first text of a frame that has just been added is part of the same undo step.
void openFrameText(Canvas& canvas, bool justAdded) {
    const std::optional<Frame> frame = canvas.selectedFrame();
    if (!frame) return;
    showFrame(canvas, *frame);
    const int step = canvas.document().history().index();
    const QRectF place(frame->box.topLeft(), QSizeF(std::min(frame->box.width(), 400.0), 0));
    openField(canvas, place, frame->text, [&canvas, justAdded, step, index = frame->index](const QString& text) {
        std::optional<Frame> edited = canvas.selectedFrame();
        if (!edited || edited->index != index || edited->text == text) return;
        edited->text = text;
        Document& document = canvas.document();
        if (justAdded && document.history().index() == step) {
            document.history().undo();
            putNewFrame(canvas, resizedBy(*edited, {}));
        } else {
            document.edit("Edit Text", putFrames(document.graph(), {resizedBy(*edited, {})}));
        }
    });
}

}  // namespace

std::vector<Slot> nodesHeldBy(const Scene& scene, const Frame& frame) {
    if (frame.isNote) return {};
    std::vector<Slot> nodes = scene.nodesIn(frame.box);
    std::erase_if(nodes, [&](Slot slot) { return !frame.box.contains(scene.figure(slot).box().center()); });
    return nodes;
}

bool goesWith(const Frame& other, const Frame& frame) {
    return other.index == frame.index || (!frame.isNote && frame.box.contains(other.box));
}

void addFrame(Canvas& canvas) {
    const Document& document = canvas.document();
    std::vector<Slot> nodes;
    for (const Slot slot : document.selectedBoxes())
        if (const Slot box = document.shown().boxOf(slot); box != noSlot) nodes.push_back(box);
    putNewFrame(canvas, nodes.empty() ? Frame{"Note", {canvas.pointOfInterest(), QSizeF(200, 60)}, true}
                                      : Frame{"Frame", frameAround(canvas.scene().boundsOf(nodes))});
    openFrameText(canvas, true);
}

void selectNextFrame(Canvas& canvas) {
    const std::vector<Frame>& frames = canvas.scene().frames();
    if (frames.empty()) return;
    const auto next =
        std::ranges::upper_bound(frames, canvas.selectedFrame().value_or(Frame()).index, {}, &Frame::index);
    showFrame(canvas, next == frames.end() ? frames.front() : *next);
}

void beginFrameText(Canvas& canvas) {
    openFrameText(canvas, false);
}

void deleteFrame(Canvas& canvas) {
    if (const auto frame = canvas.selectedFrame())
        canvas.document().edit("Delete", removeFrames(canvas.document().graph(), {*frame}));
}

void moveFrame(Canvas& canvas, QPointF shift) {
    if (const auto frame = canvas.selectedFrame())
        canvas.document().edit("Move", FrameContents(canvas.scene(), *frame).movedBy(canvas.document().graph(), shift));
}

void resizeFrame(Canvas& canvas, QPointF shift) {
    if (const auto frame = canvas.selectedFrame())
        canvas.document().edit("Resize", putFrames(canvas.document().graph(), {resizedBy(*frame, shift)}));
}

std::unique_ptr<Gesture> frameGesture(Canvas& canvas, QPointF start, const Frame& frame) {
    return std::make_unique<FrameGesture>(canvas, start, frame);
}

void tidyWithFrames(Canvas& canvas) {
    Document& document = canvas.document();
    const Scene& scene = canvas.scene();
    Patch patch = tidyPatch(document);
    std::map<Slot, QPointF> shifts;
    for (const Patch::Edit& edit : patch.edits) {
        const auto& placing = std::get<Patch::SetPosition>(edit);
        const Slot slot = document.graph().slotOf(placing.id);
        shifts[slot] = QPointF(placing.position->x, placing.position->y) - scene.roughBox(slot).topLeft();
    }
    std::vector<Frame> refitted;
    for (Frame frame : scene.frames()) {
        QRectF contents;
        bool disturbed = false;
        for (const Slot slot : nodesHeldBy(scene, frame)) {
            contents |= scene.figure(slot).bounds().translated(shifts[slot]);
            disturbed = disturbed || !shifts[slot].isNull();
        }
        frame.box = frameAround(contents);
        if (disturbed) refitted.push_back(frame);
    }
    if (!refitted.empty()) patch.append(putFrames(document.graph(), refitted));
    document.edit("Tidy", std::move(patch));
}

}  // namespace sw::editor
