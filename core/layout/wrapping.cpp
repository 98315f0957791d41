#include "core/layout/wrapping.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

namespace sw::layout {
namespace {

/// No window could show more than this legibly, and one line is then easier to follow.
constexpr size_t mostWrapped = 400;
/// A part this narrow fits any window as it is.
constexpr double narrowEnough = 1250;

struct ColumnExtent {
    std::vector<int> boxes;
    double width = 0;
    double top = HUGE_VAL;
    double bottom = -HUGE_VAL;
    /// How many values go from here or before to a later column.
    int passing = 0;
};

std::vector<ColumnExtent> columnsOf(const std::vector<int>& part, const Drawing& drawing,
                                    const std::vector<Point>& corners) {
    std::map<int, ColumnExtent> byIndex;
    for (const int box : part) {
        ColumnExtent& column = byIndex[drawing.layers.vertices[box].column];
        column.boxes.push_back(box);
        column.width = std::max(column.width, drawing.boxes[box].width);
        column.top = std::min(column.top, corners[box].y);
        column.bottom = std::max(column.bottom, corners[box].y + drawing.boxes[box].height);
    }
    for (const int box : part) {
        const Layers::Vertex& vertex = drawing.layers.vertices[box];
        int reach = vertex.column;
        for (const int link : vertex.out)
            reach = std::max(reach, drawing.layers.vertices[drawing.links[link].to].column);
        for (auto column = byIndex.find(vertex.column); column->first < reach; ++column) ++column->second.passing;
    }
    std::vector<ColumnExtent> columns;
    columns.reserve(byIndex.size());
    for (auto& entry : byIndex) columns.push_back(std::move(entry.second));
    return columns;
}

/// With so many columns to a line: where each column begins, how far down each line moves, and the size of it all.
struct Lines {
    /// Aligned, the columns of all lines stand under one another.
    Lines(const std::vector<ColumnExtent>& columns, size_t perLine, bool isAligned, const Spacing& spacing)
        : length(perLine) {
        constexpr double laneRoom = 8;
        std::vector<double> widest(length);
        for (size_t k = 0; k < columns.size(); ++k) widest[k % length] = std::max(widest[k % length], columns[k].width);
        double left = 0;
        for (size_t k = 0; k < columns.size(); ++k) {
            lefts.push_back(k % length == 0 ? 0 : left);
            left = lefts.back() + (isAligned ? widest[k % length] : columns[k].width) + spacing.columns;
            width = std::max(width, left);
        }
        for (size_t first = 0; first < columns.size(); first += length) {
            const auto line = std::span(columns).subspan(first, std::min(length, columns.size() - first));
            shifts.push_back(height - std::ranges::min(line, {}, &ColumnExtent::top).top);
            height = shifts.back() + std::ranges::max(line, {}, &ColumnExtent::bottom).bottom + spacing.rows +
                     laneRoom * line.back().passing;
        }
    }

    size_t length;
    std::vector<double> lefts;
    std::vector<double> shifts;
    double width = 0;
    double height = 0;
};

}  // namespace

void wrapPart(const std::vector<int>& part, const Drawing& drawing, double aspect, std::vector<Point>& corners) {
    if (part.size() > mostWrapped) return;
    const std::vector<ColumnExtent> columns = columnsOf(part, drawing, corners);
    // Fewer lines are easier to follow and aligned ones calmer, so anything else must earn its place.
    const auto extentOf = [&](const Lines& lines, bool isAligned) {
        return std::max({lines.width, lines.height * aspect, narrowEnough}) *
               ((isAligned ? 1 : 1.12) + 0.02 * static_cast<double>(lines.shifts.size()));
    };
    Lines best(columns, columns.size(), true, drawing.spacing);
    double least = extentOf(best, true);
    for (size_t length = 3; length < columns.size(); ++length) {
        for (const bool isAligned : {true, false}) {
            Lines lines(columns, length, isAligned, drawing.spacing);
            if (extentOf(lines, isAligned) >= least) continue;
            least = extentOf(lines, isAligned);
            best = std::move(lines);
        }
    }
    if (best.length == columns.size()) return;
    for (size_t k = 0; k < columns.size(); ++k)
        for (const int box : columns[k].boxes)
            corners[box] = {best.lefts[k], corners[box].y + best.shifts[k / best.length]};
}

}  // namespace sw::layout
