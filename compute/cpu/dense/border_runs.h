#pragma once

#include "compute/cpu/dense/product.h"
#include "compute/cpu/vector/products.h"

namespace sw::cpu {

/// Reads float32 data in place though it has padding: as runs of cells along the last axis, for each of which the same
/// taps fall inside the data.
class BorderRuns {
public:
    BorderRuns(const Product& product, int64_t longestRun);

    struct Run {
        int64_t cells;
        /// With offsets from the start of the data, for the run's first cell.
        std::span<const DepthwiseTap> taps;
    };

    /// The one that begins at this cell. `room` has a place for each tap.
    Run runAt(int64_t cell, DepthwiseTap* room) const;
    /// In bytes, for the cells of a run.
    const int64_t* rowOffsets() const { return rowOffsets_.data(); }

private:
    std::vector<Product::Axis> axes_;
    /// Along the last axis, the cells at which another tap enters the data or leaves it.
    Dims runEnds_;
    /// Along all axes but the last.
    std::vector<Dims> outerTaps_;
    Dims rowOffsets_;
};

}  // namespace sw::cpu
