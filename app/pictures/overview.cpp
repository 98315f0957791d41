#include "app/pictures/overview.h"

#include <cmath>

namespace sw {

void Overview::put(int id, const std::optional<Mark>& mark) {
    if (id >= std::ssize(marks_)) marks_.resize(id + 1);
    if (marks_[id] == mark) return;
    // Past this point, counting afresh is cheaper than keeping every grid.
    if (++changesUnseen_ * 2 * grids_.size() > marks_.size()) grids_.clear();
    for (auto& [side, grid] : grids_) {
        if (marks_[id]) count(grid, side, *marks_[id], -1);
        if (mark) count(grid, side, *mark, 1);
    }
    marks_[id] = mark;
}

std::vector<Overview::Cell> Overview::cellsIn(const QRectF& area, double leastSide) const {
    const double side = std::exp2(std::ceil(std::log2(leastSide)));
    const auto [entry, isNew] = grids_.try_emplace(side);
    Grid& grid = entry->second;
    for (size_t id = 0; isNew && id < marks_.size(); ++id)
        if (marks_[id]) count(grid, side, *marks_[id], 1);
    changesUnseen_ = 0;
    std::vector<Cell> cells;
    for (auto cell = grid.lower_bound({std::floor(area.left() / side), -HUGE_VAL});
         cell != grid.end() && cell->second.square.left() <= area.right(); ++cell)
        if (cell->second.square.intersects(area)) cells.push_back(cell->second);
    return cells;
}

void Overview::count(Grid& grid, double side, const Mark& mark, int step) {
    const std::pair key(std::floor(mark.centre.x() / side), std::floor(mark.centre.y() / side));
    Cell& cell = grid[key];
    cell.square = {key.first * side, key.second * side, side, side};
    cell.nodes += step;
    cell.faulty += mark.faulty ? step : 0;
    cell.selected += mark.selected ? step : 0;
    if (cell.nodes == 0) grid.erase(key);
}

}  // namespace sw
