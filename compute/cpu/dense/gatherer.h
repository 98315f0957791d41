#pragma once

#include "compute/cpu/dense/product.h"
#include "compute/cpu/vector/kernels.h"

namespace sw::cpu {

/// Some of a sum's terms: whole taps, or some channels of one.
struct Terms {
    int64_t firstTap = 0;
    int64_t taps = 0;
    int64_t firstChannel = 0;
    int64_t channels = 0;

    int64_t count() const { return taps * channels; }
};

/// Eight bytes of elements that stand for 0.
inline uint64_t zeroPatternOf(const Product::Operand& operand) {
    return static_cast<uint8_t>(operand.zeroPoint) * uint64_t{0x0101010101010101};
}

/// Gathers a row of the data under some terms for each cell, in the data's own type, with its zero point where a tap
/// falls outside.
class PatchGatherer {
public:
    PatchGatherer(const Product& product, const VectorKernels& kernels);

    /// `data` is an item's. Rows start `pitch` elements apart, and up to a vector may be written past the end of each.
    void gather(const std::byte* data, const Terms& terms, int64_t firstCell, int64_t cells, std::byte* out,
                int64_t pitch) const;

private:
    /// Cells that differ only along the last axis, and taps likewise.
    struct Line {
        /// At position 0 of that axis.
        const std::byte* data;
        int64_t firstTap;
        int64_t endTap;
        int64_t channels;
        /// Of the first tap of `firstCell`.
        std::byte* out;
        int64_t pitch;
        int64_t firstCell;
    };

    /// Of the data under a tap of a cell, on all axes but the last. Empty if it is outside.
    std::optional<int64_t> outerOffset(int64_t line, int64_t outerTap) const;
    void gatherLine(const Line& line, int64_t endCell) const;
    void gatherTapByTap(const Line& line, int64_t first, int64_t end) const;
    void copy(const Line& line, int64_t tap, int64_t first, int64_t end, int64_t count) const;
    std::byte* placeOf(const Line& line, int64_t tap, int64_t cell) const;
    void clear(std::byte* out, int64_t count, int64_t rows, int64_t pitch) const;

    std::vector<Product::Axis> axes_;
    int64_t channelStride_;
    int64_t elementSize_;
    uint64_t zeroPattern_;
    const VectorKernels* kernels_;
    PackFunction pack_;
};

}  // namespace sw::cpu
