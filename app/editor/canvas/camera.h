#pragma once

#include <QRectF>
#include <QTransform>

namespace sw::editor {

/// Which part of the scene a canvas shows.
struct Camera {
    QPointF toScene(QPointF onScreen) const { return origin + onScreen / zoom; }
    QPointF toScreen(QPointF inScene) const { return (inScene - origin) * zoom; }
    QRectF view(QSizeF screen) const { return {origin, screen / zoom}; }
    QTransform transform() const { return QTransform::fromScale(zoom, zoom).translate(-origin.x(), -origin.y()); }

    /// Keeps what is at `anchor` on the screen where it is.
    Camera zoomed(double factor, QPointF anchor) const;
    Camera centredOn(QPointF inScene, QSizeF screen) const {
        return {inScene - QRectF({}, screen / zoom).center(), zoom};
    }
    /// Shows all of `area`, at no more than its natural size.
    static Camera fitting(const QRectF& area, QSizeF screen);

    /// The point of the scene at the canvas's top left.
    QPointF origin;
    double zoom = 1;
};

}  // namespace sw::editor
