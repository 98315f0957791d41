#pragma once

#include <map>
#include <vector>

namespace sw::layout {

/// What already takes room in a column: a lane or a box.
struct Obstacle {
    double bottom = 0;
    int rank = 0;
};

/// By their tops. No two overlap.
using Obstacles = std::map<double, Obstacle>;

struct Wish {
    int box = 0;
    double top = 0;
    double height = 0;
    int rank = 0;
};

/// Moves each wish's `top` as little as it takes to stand `clearance` away from the obstacles and from the others.
void settle(std::vector<Wish>& wishes, const Obstacles& obstacles, double clearance);

}  // namespace sw::layout
