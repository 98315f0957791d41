#include "app/pictures/spatial_index.h"

#include <algorithm>
#include <cmath>

namespace sw {
namespace {

double cellSide(int level) {
    return std::ldexp(512, 2 * level);
}

int64_t cellOf(double coordinate, int level) {
    return static_cast<int64_t>(std::clamp(std::floor(coordinate / cellSide(level)), -1e9, 1e9));
}

uint64_t cellKey(int64_t column, int64_t row) {
    return static_cast<uint64_t>(column) << 32 | static_cast<uint32_t>(row);
}

}  // namespace

void SpatialIndex::put(int id, const QRectF& rect) {
    remove(id);
    if (id >= std::ssize(items_)) items_.resize(id + 1);
    int level = 0;
    while (level + 1 < std::ssize(grids_) && cellSide(level) < std::max(rect.width(), rect.height())) ++level;
    items_[id] = {rect, level, cellKey(cellOf(rect.left(), level), cellOf(rect.top(), level))};
    grids_[level][items_[id].cell].push_back(id);
}

void SpatialIndex::remove(int id) {
    if (id >= std::ssize(items_) || items_[id].level < 0) return;
    auto& grid = grids_[items_[id].level];
    const auto cell = grid.find(items_[id].cell);
    std::erase(cell->second, id);
    if (cell->second.empty()) grid.erase(cell);
    items_[id].level = -1;
}

std::vector<int> SpatialIndex::within(const QRectF& area, double leastSide) const {
    std::vector<int> found;
    const auto collect = [&](const std::vector<int>& ids) {
        for (const int id : ids)
            if (items_[id].rect.intersects(area)) found.push_back(id);
    };
    for (int level = 0; level < std::ssize(grids_); ++level) {
        const auto& grid = grids_[level];
        if (grid.empty() || cellSide(level) < leastSide) continue;
        // An item may reach one cell beyond its own.
        const int64_t left = cellOf(area.left(), level) - 1;
        const int64_t top = cellOf(area.top(), level) - 1;
        const int64_t right = cellOf(area.right(), level);
        const int64_t bottom = cellOf(area.bottom(), level);
        if ((right - left + 1) * (bottom - top + 1) > std::ssize(grid)) {
            for (const auto& [key, ids] : grid) collect(ids);
            continue;
        }
        for (int64_t column = left; column <= right; ++column)
            for (int64_t row = top; row <= bottom; ++row)
                if (const auto cell = grid.find(cellKey(column, row)); cell != grid.end()) collect(cell->second);
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace sw
