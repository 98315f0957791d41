#include <QPainter>

#include "app/editor/canvas/splice.h"

namespace sw::editor {
namespace {

class PanGesture : public Gesture {
public:
    PanGesture(Canvas& canvas, QPointF start) : canvas_(canvas), held_(canvas.camera().toScene(start)) {
        canvas.setCursor(Qt::ClosedHandCursor);
    }

    void move(QPointF point) override {
        const double zoom = canvas_.camera().zoom;
        canvas_.setCamera({held_ - point / zoom, zoom});
    }

private:
    Canvas& canvas_;
    QPointF held_;
};

class MoveGesture : public Gesture {
public:
    MoveGesture(Canvas& canvas, QPointF start, Slot node, bool extend)
        : canvas_(canvas), start_(start), held_(canvas.camera().toScene(start)), node_(node), extend_(extend) {
        std::set<Slot> selection = canvas.document().selectedBoxes();
        wasSelected_ = selection.contains(node);
        if (!wasSelected_ && !extend) selection.clear();
        selection.insert(node);
        for (const Slot slot : selection) {
            // A row that is dragged by itself comes out of its node.
            const NodeFigure& figure = canvas.scene().figure(slot);
            if (canvas.document().shown().isBox(slot))
                corners_.emplace_back(slot, figure.corner);
            else if (figure.folded && selection.size() == 1)
                corners_.emplace_back(slot, held_ - QPointF(NodeFigure::width / 2, 12));
        }
        if (!wasSelected_) canvas.document().select(std::move(selection));
    }

    void move(QPointF point) override {
        Document& document = canvas_.document();
        if (!moving_ && !isDrag(start_, point)) return;
        if (!std::exchange(moving_, true)) document.beginDrag();
        shift_ = canvas_.camera().toScene(point) - held_;
        if (movesOnRelease()) return;
        place();
        if (document.current() != node_ || !isLoose(canvas_, node_)) return;
        canvas_.lift(node_);
        const QRectF box = canvas_.scene().figure(node_).box();
        wires_ = canvas_.scene().wiresIn({box.center().x() - 10, box.top(), 20, box.height()});

        canvas_.showDropTargets(wires_);
    }

    void finish() override {
        Document& document = canvas_.document();
        if (moving_ && movesOnRelease()) place();
        if (!wires_.empty()) {
            // The move and the new wires are one step.
            const double x = canvas_.scene().figure(node_).corner.x();
            document.cancelDrag();
            document.edit("Insert", splicePatch(canvas_, *document.graph().node(node_), wires_, x));
            canvas_.reveal(node_);
        }
        document.endDrag();
        if (moving_ || !wasSelected_) return;
        std::set<Slot> others = document.selectedBoxes();
        others.erase(node_);
        document.select(extend_ ? others : std::set{node_});
    }

    void cancel() override { canvas_.document().cancelDrag(); }

    void paint(QPainter& painter) const override {
        if (!moving_ || !movesOnRelease()) return;
        const QRectF view = canvas_.camera().view(canvas_.size()).translated(-shift_);
        const QRectF reach = view.adjusted(-NodeFigure::width, -2 * NodeFigure::tallestBody, 0, 0);
        std::vector<Slot> inView;
        for (const auto& [slot, corner] : corners_)
            if (reach.contains(corner)) inView.push_back(slot);
        painter.setPen(QPen(canvas_.theme().accent, 0));
        painter.setBrush(Qt::NoBrush);
        for (size_t k = 0; k < inView.size(); k += 1 + inView.size() / mostMovedLive)
            painter.drawRect(canvas_.scene().figure(inView[k]).box().translated(shift_));
    }

private:
    /// More than this follow the pointer as outlines, so that a frame does not cost more with each.
    static constexpr size_t mostMovedLive = 256;

    bool movesOnRelease() const { return corners_.size() > mostMovedLive; }

    void place() {
        Document& document = canvas_.document();
        Patch patch;
        for (const auto& [slot, corner] : corners_)
            patch.place(document.graph().idOf(slot),
                        Position{std::round(corner.x() + shift_.x()), std::round(corner.y() + shift_.y())});
        document.edit("Move", std::move(patch));
    }

    Canvas& canvas_;
    QPointF start_;
    QPointF held_;
    QPointF shift_;
    Slot node_;
    bool extend_;
    bool wasSelected_ = false;
    bool moving_ = false;
    std::vector<std::pair<Slot, QPointF>> corners_;
    /// Those that the node would be put into.
    std::vector<Hit> wires_;
};

class BandGesture : public Gesture {
public:
    BandGesture(Canvas& canvas, QPointF start, bool extend) : canvas_(canvas), anchor_(canvas.camera().toScene(start)) {
        if (extend) kept_ = canvas.document().selectedBoxes();
        canvas.document().select(kept_);
    }

    void move(QPointF point) override {
        band_ = QRectF(anchor_, canvas_.camera().toScene(point)).normalized();
        std::set<Slot> selection = kept_;
        for (const Slot slot : canvas_.scene().nodesIn(band_))
            if (canvas_.scene().figure(slot).box().intersects(band_)) selection.insert(slot);
        canvas_.document().select(std::move(selection));
    }

    void paint(QPainter& painter) const override {
        if (band_.isEmpty()) return;
        QColor wash = canvas_.theme().accent;
        painter.setPen(QPen(wash, 0));
        wash.setAlpha(28);
        painter.setBrush(wash);
        painter.drawRect(band_);
    }

private:
    Canvas& canvas_;
    QPointF anchor_;
    QRectF band_;
    std::set<Slot> kept_;
};

}  // namespace

std::unique_ptr<Gesture> panGesture(Canvas& canvas, QPointF start) {
    return std::make_unique<PanGesture>(canvas, start);
}

std::unique_ptr<Gesture> moveGesture(Canvas& canvas, QPointF start, Slot node, bool extend) {
    return std::make_unique<MoveGesture>(canvas, start, node, extend);
}

std::unique_ptr<Gesture> bandGesture(Canvas& canvas, QPointF start, bool extend) {
    return std::make_unique<BandGesture>(canvas, start, extend);
}

}  // namespace sw::editor
