#include "core/tensor/picture_axes.h"

namespace sw {

std::optional<PictureAxes> pictureAxesOf(const Shape& shape) {
    const int rank = static_cast<int>(shape.size());
    if (rank < 2) return std::nullopt;
    if (rank == 2) return PictureAxes{};
    const PictureAxes last{rank - 3, rank - 2, rank - 1};
    const PictureAxes first{rank - 2, rank - 1, rank - 3};
    for (const auto& axes : {last, first}) {
        const Size& size = shape[*axes.channel];
        if (size == 1 || size == 3 || size == 4) return axes;
    }
    for (const auto& axes : {last, first}) {
        if (!shape[*axes.channel].isNumber()) return axes;
    }
    return std::nullopt;
}

}  // namespace sw
