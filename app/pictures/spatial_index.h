#pragma once

#include <QRectF>
#include <array>
#include <unordered_map>
#include <vector>

namespace sw {

/// Finds rectangles by place. Each lives in one cell of the finest grid whose cells are as large as it is, so a wire
/// across the whole graph costs no more to file than a node.
class SpatialIndex {
public:
    /// Adds or moves an item. Ids are small and dense.
    void put(int id, const QRectF& rect);
    void remove(int id);
    /// The ids whose rectangles meet `area`, ascending. Those smaller than `leastSide` may be left out.
    std::vector<int> within(const QRectF& area, double leastSide = 0) const;

private:
    struct Item {
        QRectF rect;
        int level = -1;
        uint64_t cell = 0;
    };

    std::vector<Item> items_;
    std::array<std::unordered_map<uint64_t, std::vector<int>>, 16> grids_;
};

}  // namespace sw
