#pragma once

#include <optional>

#include "core/tensor/axis_roles.h"

namespace sw {

/// Which axes of a shape are a picture's. Any axes before all of them count pictures.
struct PictureAxes {
    int row = 0;
    int column = 1;
    std::optional<int> channel;

    bool operator==(const PictureAxes&) const = default;
};

/// Channels are an axis of 1, 3 or 4 (or else a named one) after or before the rows and columns; last wins a tie.
/// A shape of rank 2 is a grey picture. Empty if the shape shows no picture.
/// Where the roles say which axis the channels are, no other is taken for them.
std::optional<PictureAxes> pictureAxesOf(const Shape& shape, const AxisRoles& roles = {});

}  // namespace sw
