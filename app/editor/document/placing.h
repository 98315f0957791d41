#pragma once

#include <map>
#include <set>

#include "core/outline/projection.h"

// Positions for boxes that turn up among others, which stay where they are.
namespace sw::editor {

/// Finds boxes free places in the column before or after another.
class NeighbourPlacer {
public:
    explicit NeighbourPlacer(const Projection& shown) : shown_(shown) {}

    /// `side` is -1 for before the neighbour and 1 for after it.
    void place(Slot box, Slot neighbour, int side);
    /// With the places given so far.
    std::optional<Position> positionOf(Slot box) const;
    const Patch& patch() const { return patch_; }

private:
    const Projection& shown_;
    std::map<Slot, Position> placed_;
    /// The corners of all boxes, as x and y.
    std::multimap<double, double> taken_;
    Patch patch_;
};

/// The nodes that an edit may have left with no reader to be folded into. `affected` is what inference revisited.
std::vector<Slot> strandedBy(const Projection& shown, const Applied& edit, const std::vector<Slot>& affected);
/// For those of the candidates that are boxes without a position. A few go beside their neighbours, and many are laid
/// out.
Patch placeUnplaced(const Projection& shown, std::vector<Slot> candidates);

}  // namespace sw::editor
