#pragma once

#include "core/layout/layers.h"
#include "core/layout/layout.h"

namespace sw::layout {

struct Drawing {
    const std::vector<Box>& boxes;
    const std::vector<Link>& links;
    const Layers& layers;
    Spacing spacing;
};

/// Breaks a part that has been placed in one line into as many as let it be shown largest. The columns of all lines are
/// aligned, so that wires can run down between them.
void wrapPart(const std::vector<int>& part, const Drawing& drawing, double aspect, std::vector<Point>& corners);

}  // namespace sw::layout
