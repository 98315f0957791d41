#include "core/tensor/picture_axes.h"

namespace sw {

std::optional<PictureAxes> pictureAxesOf(const Shape& shape, const AxisRoles& roles) {
    const int rank = static_cast<int>(shape.size());
    if (rank < 2) return std::nullopt;
    if (rank == 2) return PictureAxes{};
    const PictureAxes last{rank - 3, rank - 2, rank - 1};
    const PictureAxes first{rank - 2, rank - 1, rank - 3};
    const std::optional<int> known = roles.find(AxisRole::Height) ? roles.find(AxisRole::Channels) : std::nullopt;
    const auto mayBe = [&](const PictureAxes& axes) { return !known || known == axes.channel; };
    for (const auto& axes : {last, first}) {
        const Size& size = shape[*axes.channel];
        if (mayBe(axes) && (size == 1 || size == 3 || size == 4)) return axes;
    }
    for (const auto& axes : {last, first}) {
        if (mayBe(axes) && !shape[*axes.channel].isNumber()) return axes;
    }
    return std::nullopt;
}

}  // namespace sw
