#include <QPainter>

#include "app/editor/canvas/canvas.h"
#include "app/editor/document/rewiring.h"

namespace sw::editor {
namespace {

bool crosses(const QLineF& stroke, const WireFigure& wire) {
    for (const QPolygonF& points : wire.path().toSubpathPolygons())
        for (qsizetype k = 1; k < points.size(); ++k)
            if (stroke.intersects({points[k - 1], points[k]}) == QLineF::BoundedIntersection) return true;
    return false;
}

class CutGesture : public Gesture {
public:
    CutGesture(Canvas& canvas, QPointF start) : canvas_(canvas), trail_({canvas.camera().toScene(start)}) {
        canvas.setCursor(Qt::CrossCursor);
    }

    void move(QPointF point) override {
        const QLineF stroke(trail_.back(), canvas_.camera().toScene(point));
        trail_ << stroke.p2();
        const QRectF area = QRectF(stroke.p1(), stroke.p2()).normalized().adjusted(-1, -1, 1, 1);
        for (const Slot slot : canvas_.scene().wireTargetsIn(area)) {
            for (int port = 0; port < std::ssize(canvas_.document().shown().inputsOf(slot)); ++port) {
                const std::optional<WireFigure> wire = canvas_.scene().wire(slot, port);
                if (wire && crosses(stroke, *wire)) crossed_.emplace(slot, port);
            }
        }
    }

    void finish() override {
        std::vector<InputPort> ports;
        for (const auto& [slot, port] : crossed_)
            std::ranges::copy(portsBehind(canvas_.document().shown(), slot, port), std::back_inserter(ports));
        cutWires(canvas_.document(), ports);
    }

    void paint(QPainter& painter) const override {
        const double pixel = 1 / canvas_.camera().zoom;
        QColor glow = canvas_.theme().error;
        painter.setPen(QPen(glow, 1.5 * pixel, Qt::DashLine));
        painter.drawPolyline(trail_);
        glow.setAlpha(110);
        for (const auto& [slot, port] : crossed_)
            if (const auto wire = canvas_.scene().wire(slot, port))
                painter.strokePath(wire->path(), QPen(glow, 7 * pixel));
    }

private:
    Canvas& canvas_;
    QPolygonF trail_;
    std::set<std::pair<Slot, int>> crossed_;
};

}  // namespace

std::unique_ptr<Gesture> cutGesture(Canvas& canvas, QPointF start) {
    return std::make_unique<CutGesture>(canvas, start);
}

}  // namespace sw::editor
