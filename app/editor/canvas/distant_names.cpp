#include "app/editor/canvas/distant_names.h"

#include <QPainter>
#include <cmath>

#include "app/editor/canvas/canvas.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

/// The points are fixed in the scene, so that the names stay with their boxes while the view pans.
std::vector<Slot> evenlySpreadBoxes(const Canvas& canvas) {
    const QRectF view = canvas.camera().view(canvas.size());
    const double step = std::exp2(std::ceil(std::log2(170 / canvas.camera().zoom)));
    const QPointF first(std::floor(view.left() / step) * step, std::floor(view.top() / step) * step);
    const QSizeF reach = QSizeF(step, step).boundedTo({1200, 1200});
    std::vector<Slot> boxes;
    for (int row = 0; row * step / 2 < view.height() + step; ++row)
        for (int column = 0; column * step < view.width() + step; ++column)
            if (const auto near = canvas.scene().nodesNear({first + QPointF(column, row / 2.0) * step, reach});
                !near.empty())
                boxes.push_back(near.front());
    return boxes;
}

}  // namespace

void paintDistantNames(QPainter& painter, const Canvas& canvas, std::vector<Slot> inView) {
    constexpr size_t crowd = 250;
    const Scene& scene = canvas.scene();
    if (inView.empty() || inView.size() > crowd) inView = evenlySpreadBoxes(canvas);
    std::ranges::stable_sort(inView, std::greater(), [&](Slot box) {
        return std::pair(scene.isSelected(box), scene.shown().standIn(box) != nullptr);
    });

    painter.save();
    painter.resetTransform();
    painter.setFont(drawingFont(11, QFont::Medium));
    const QFontMetricsF metrics(painter.font());
    QColor backing = canvas.theme().canvas;
    backing.setAlpha(215);
    std::vector<QRectF> taken;
    const auto isTaken = [&](const QRectF& place) {
        return std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(place); });
    };
    for (const Slot box : inView) {
        const QPointF corner =
            canvas.camera().toScreen(scene.roughBox(box).topLeft()) - QPointF(0, metrics.height() + 1);
        if (isTaken({corner, QSizeF(24, metrics.height())})) continue;
        const QString name = metrics.elidedText(scene.figure(box).name.simplified(), Qt::ElideMiddle, 130);
        const QRectF place(corner, QSizeF(metrics.horizontalAdvance(name) + 4, metrics.height()));
        if (isTaken(place)) continue;
        taken.push_back(place.adjusted(-4, 0, 4, 0));
        painter.fillRect(place, backing);
        painter.setPen(scene.isSelected(box) ? canvas.theme().accent : canvas.theme().text);
        painter.drawText(corner + QPointF(2, metrics.ascent()), name);
    }
    painter.restore();
}

}  // namespace sw::editor
