#pragma once

#include <vector>

// Places the boxes of a directed graph in columns, from left to right.
//
// A file stores positions but no routes, so a wire's path must follow from its two ends: it runs level from its
// source as far as the gap before its target, and bends there. The layout keeps that lane clear of boxes.
namespace sw::layout {

struct Box {
    double width = 0;
    double height = 0;
};

/// A wire between two boxes. Those into one box are listed from its top port to its bottom one.
struct Link {
    int from = 0;
    int to = 0;
    /// How far below the top of its source the wire leaves.
    double drop = 0;
};

/// Both are positive.
struct Spacing {
    double columns = 48;
    double rows = 24;
};

struct Point {
    double x = 0;
    double y = 0;
};

/// The top left corner of each box, with the whole starting at (0, 0). Cycles are allowed. Takes O(n log n).
std::vector<Point> arrange(const std::vector<Box>& boxes, const std::vector<Link>& links, const Spacing& spacing = {});

}  // namespace sw::layout
