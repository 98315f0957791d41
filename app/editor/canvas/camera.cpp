#include "app/editor/canvas/camera.h"

#include <algorithm>

namespace sw::editor {
namespace {

constexpr double leastZoom = 1e-4;
constexpr double greatestZoom = 4;

}  // namespace

Camera Camera::zoomed(double factor, QPointF anchor) const {
    const double next = std::clamp(zoom * factor, leastZoom, greatestZoom);
    return {toScene(anchor) - anchor / next, next};
}

Camera Camera::fitting(const QRectF& area, QSizeF screen) {
    constexpr double margins = 36;
    if (area.isEmpty()) return {};
    const double scale =
        std::min((screen.width() - margins) / area.width(), (screen.height() - margins) / area.height());
    return Camera{{}, std::clamp(scale, leastZoom, 1.0)}.centredOn(area.center(), screen);
}

}  // namespace sw::editor
