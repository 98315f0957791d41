#include "app/editor/canvas/scene_painter.h"

#include <QPainter>

#include "app/editor/canvas/canvas.h"
#include "app/editor/canvas/distant_names.h"
#include "app/editor/viewer/previews.h"

namespace sw::editor {
namespace {

/// Whether nodes are so many and so small that cells of a few pixels stand for them.
bool showsOverview(const Canvas& canvas) {
    return canvas.camera().zoom < 0.03 && canvas.document().graph().nodeCount() > 400;
}

void paintOverview(QPainter& painter, const Canvas& canvas) {
    const Theme& theme = canvas.theme();
    const Camera& camera = canvas.camera();
    std::vector<QPointF> faults;
    painter.save();
    painter.resetTransform();
    for (const Overview::Cell& cell : canvas.scene().overview().cellsIn(camera.view(canvas.size()), 3 / camera.zoom)) {
        const QPoint corner = camera.toScreen(cell.square.topLeft()).toPoint();
        const QPoint end = camera.toScreen(cell.square.bottomRight()).toPoint();
        painter.fillRect(QRect(corner, end - QPoint(1, 1)), cell.selected > 0 ? theme.accent : theme.wire);
        if (cell.faulty > 0) faults.push_back(camera.toScreen(cell.square.center()));
    }
    for (const QPointF fault : faults) paintAlert(painter, theme, {fault - QPointF(8, 8), QSizeF(16, 16)}, true);
    painter.restore();
}

void paintFrames(QPainter& painter, const Canvas& canvas, const QRectF& view) {
    for (const OpenGroup& open : canvas.scene().openGroups())
        if (open.frame.box.intersects(view)) paintFrame(painter, canvas.theme(), open.frame);
    const int selected = canvas.selectedFrame().value_or(Frame()).index;
    for (const Frame& frame : canvas.scene().frames())
        if (frame.box.intersects(view)) paintFrame(painter, canvas.theme(), frame, frame.index == selected);
}

std::vector<NodeMarks> foldedMarksOf(const NodeFigure& figure, const Previews& previews) {
    std::vector<NodeMarks> marks;
    marks.reserve(figure.inputs.size());
    for (const NodeFigure::Input& input : figure.inputs)
        marks.push_back(input.folded ? previews.marksOf(input.folded->slot) : NodeMarks());
    return marks;
}

double opacityOf(const Canvas& canvas, Slot box) {
    return canvas.emphasis().isDead(box) && !canvas.scene().isSelected(box) ? 0.45 : 1;
}

/// A ring, and a word above it. They keep their size on the screen, so that they are found from afar.
void paintDifference(QPainter& painter, const Canvas& canvas, Slot box) {
    const Difference difference = canvas.emphasis().differenceOf(box);
    if (difference == Difference::None) return;
    const Theme& theme = canvas.theme();
    const QColor colour = difference == Difference::Added     ? theme.success
                          : difference == Difference::Removed ? theme.error
                          : difference == Difference::Changed ? theme.warning
                                                              : theme.wire;
    const QRectF inScene = canvas.scene().figure(box).box();
    const QRectF ring =
        QRectF(canvas.camera().toScreen(inScene.topLeft()), canvas.camera().toScreen(inScene.bottomRight()))
            .adjusted(-4, -4, 4, 4);
    painter.save();
    painter.resetTransform();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(colour, 2, difference == Difference::Former ? Qt::DashLine : Qt::SolidLine));
    painter.drawRoundedRect(ring, 8, 8);
    QFont font = canvas.font();
    font.setBold(true);
    painter.setFont(font);
    if (ring.width() > 60) painter.drawText(ring.topLeft() + QPointF(6, -5), wordFor(difference));
    painter.restore();
}

}  // namespace

void paintGrid(QPainter& painter, const Theme& theme, const Camera& camera, QSize screen) {
    painter.fillRect(QRect({}, screen), theme.canvas);
    double step = 32 * camera.zoom;
    while (step < 22) step *= 2;
    const QPointF zero = camera.toScreen({});
    const QPointF first(std::fmod(zero.x(), step), std::fmod(zero.y(), step));
    const QColor dot = blend(theme.canvas, theme.grid, 0.7F);
    for (int row = 0; first.y() + row * step < screen.height(); ++row)
        for (int column = 0; first.x() + column * step < screen.width(); ++column)
            painter.fillRect(QRect((first + QPointF(column, row) * step).toPoint(), QSize(2, 2)), dot);
}

void paintGraph(QPainter& painter, const Canvas& canvas, const Previews& previews, Hit heldWire) {
    const Scene& scene = canvas.scene();
    const std::set<Slot>& selection = canvas.document().selectedBoxes();
    const QRectF view = canvas.camera().view(canvas.size());
    const Detail detail = detailAt(canvas.camera().zoom);
    painter.setRenderHint(QPainter::Antialiasing, detail != Detail::Boxes);

    paintFrames(painter, canvas, view);
    const bool distant = showsOverview(canvas);
    for (const Slot slot : scene.wireTargetsIn(view, distant ? 64 / canvas.camera().zoom : 0)) {
        for (int port = 0; port < std::ssize(scene.shown().inputsOf(slot)); ++port) {
            const std::optional<WireFigure> wire =
                detail == Detail::Boxes ? scene.directWire(slot, port) : scene.wire(slot, port);
            if (!wire || heldWire == Hit{Hit::Part::Input, slot, port} || !wire->bounds().intersects(view)) continue;
            painter.setOpacity(opacityOf(canvas, slot));
            paintWire(painter, canvas.theme(), *wire, scene.stateOfWire(slot, port), detail);
        }
    }
    painter.setOpacity(1);
    if (distant) paintOverview(painter, canvas);
    const std::vector<Slot> inView = distant ? std::vector<Slot>() : scene.nodesIn(view);
    for (const Slot slot : inView) {
        const Preview* preview = previews.find(slot);
        NodeStyle style{detail, scene.isSelected(slot), preview ? &preview->thumbnail : nullptr, &selection,
                        previews.marksOf(slot)};
        style.hasLargeText = needsLargeText(canvas.camera().zoom);
        if (detail == Detail::Full) style.foldedMarks = foldedMarksOf(scene.figure(slot), previews);
        const auto trial = preview && preview->port == 0 && detail == Detail::Full
                               ? withTrialShape(scene.figure(slot), preview->thumbnail)
                               : std::nullopt;
        painter.setOpacity(opacityOf(canvas, slot));
        paintNode(painter, canvas.theme(), trial ? *trial : scene.figure(slot), style);
        painter.setOpacity(1);
        paintDifference(painter, canvas, slot);
    }
    if (detail != Detail::Full) paintDistantNames(painter, canvas, inView);
    painter.setRenderHint(QPainter::Antialiasing);
}

void paintDropTarget(QPainter& painter, const Canvas& canvas, Hit target) {
    QColor glow = canvas.theme().accent;
    glow.setAlpha(110);
    QPainterPath outline;
    if (target.part == Hit::Part::Body)
        outline.addRoundedRect(canvas.scene().figure(target.slot).box(), 7, 7);
    else if (const auto wire = canvas.scene().wire(target.slot, target.port))
        outline = wire->path();
    painter.strokePath(outline, QPen(glow, 9 / std::min(canvas.camera().zoom, 1.0), Qt::SolidLine, Qt::RoundCap));
}

void paintFitMark(QPainter& painter, const Theme& theme, QPointF centre, double radius, bool fits) {
    const auto at = [&](double x, double y) { return centre + QPointF(x, y) * radius; };
    painter.setPen(Qt::NoPen);
    painter.setBrush(fits ? theme.success : theme.error);
    painter.drawEllipse(centre, radius, radius);
    painter.setPen(QPen(theme.panel, radius / 4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    if (fits) {
        painter.drawPolyline(QPolygonF({at(-0.45, 0), at(-0.12, 0.35), at(0.45, -0.35)}));
    } else {
        painter.drawLine(at(-0.35, -0.35), at(0.35, 0.35));
        painter.drawLine(at(-0.35, 0.35), at(0.35, -0.35));
    }
}

}  // namespace sw::editor
