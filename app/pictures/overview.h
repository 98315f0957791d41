#pragma once

#include <QRectF>
#include <map>
#include <optional>
#include <vector>

namespace sw {

/// Counts nodes in square cells, so that a distant view costs as much as it has pixels and not as it has nodes.
class Overview {
public:
    struct Mark {
        QPointF centre;
        bool faulty = false;
        bool selected = false;

        bool operator==(const Mark&) const = default;
    };
    struct Cell {
        QRectF square;
        int nodes = 0;
        int faulty = 0;
        int selected = 0;
    };

    /// Adds, changes or removes a node's mark. Ids are small and dense.
    void put(int id, const std::optional<Mark>& mark);
    /// The occupied cells that meet `area`. Their side is the power of two from `leastSide` up.
    std::vector<Cell> cellsIn(const QRectF& area, double leastSide) const;

private:
    /// By column and row.
    using Grid = std::map<std::pair<double, double>, Cell>;

    static void count(Grid& grid, double side, const Mark& mark, int step);

    std::vector<std::optional<Mark>> marks_;
    /// By side. Each is made when it is first asked for, and kept up to date from then on.
    mutable std::map<double, Grid> grids_;
    mutable size_t changesUnseen_ = 0;
};

}  // namespace sw
