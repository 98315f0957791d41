#pragma once

#include "app/pictures/node_figure.h"

namespace sw {

/// A long graph is broken into lines to fill a window of about this width over height.
inline constexpr double usualAspect = 1.45;

struct Arrangement {
    Patch patch;
    QSizeF size;
};

/// Lays out these boxes by the wires among them, with the top left of the whole at `origin`. The boxes of a group that
/// is unfolded in place stay together.
Arrangement arrangeBoxes(const Projection& shown, const std::vector<Slot>& boxes, Position origin,
                         Bodies bodies = Bodies::Thumbnails);

/// Lays out the boxes that have no position, below those that have one.
Patch arrangeUnplaced(const Projection& shown, Bodies bodies = Bodies::Thumbnails);

}  // namespace sw
