#pragma once

#include "core/layout/layout.h"

namespace sw::layout {

/// All that the wiring alone decides: each box's column, and what should stand above what.
struct Layers {
    struct Vertex {
        /// Indices of links, without those that close a cycle.
        std::vector<int> in;
        std::vector<int> out;
        int column = 0;
        /// Of two boxes or lanes in one column, the one of lower rank belongs above.
        int rank = 0;
        /// Part of a side branch that only feeds one port, as a constant does. It is placed to suit its consumer.
        bool tributary = false;
    };

    std::vector<Vertex> vertices;
    std::vector<int> linkRanks;
    /// The boxes of each connected part.
    std::vector<std::vector<int>> parts;
};

Layers layersOf(int boxCount, const std::vector<Link>& links);

}  // namespace sw::layout
