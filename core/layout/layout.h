#pragma once

#include <vector>

// Places the boxes of a directed graph in columns, from left to right.
//
// A wire runs level from its source as far as the gap before its target, and bends there. Within a line, the layout
// keeps that lane clear of boxes.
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
/// Given the `aspect` of a window, its width over its height, a long part is broken into lines that fill it.
std::vector<Point> arrange(const std::vector<Box>& boxes, const std::vector<Link>& links, const Spacing& spacing = {},
                           double aspect = 0);

}  // namespace sw::layout
