#pragma once

#include "compute/cpu/dense/cuts.h"
#include "compute/cpu/threads/task.h"

// A *patch* is the data that one cell of a product reads. Cells are taken in blocks, and each is a row of its block.
namespace sw::cpu {

/// Brings the patches of a block to where the inner loop finds them by offsets.
class Patches {
public:
    /// Gathering takes up to `mostTerms` at once.
    Patches(const Product& product, Words words, const CellCuts& cuts, int64_t rowsOfBlock, int64_t mostTerms,
            const VectorKernels& kernels, ScratchLayout& layout);

    /// Whether `fetch` brings only the terms that it is asked for, and else all.
    bool fetchesByPart() const { return gatherer_.has_value(); }
    /// Returns what the offsets count from. `data` is an item's.
    const std::byte* fetch(const std::byte* data, const Terms& terms, int64_t firstCell, int64_t rows,
                           const Frame& frame) const;

    /// These are in bytes.
    const int64_t* rowOffsets() const { return rowOffsets_.data(); }
    int64_t offsetOf(int64_t tap, int64_t channel, const Terms& fetched) const;

private:
    void convert(Conversion conversion) const;
    void stage(const std::byte* data, std::array<int64_t, 2> corner, std::array<int64_t, 2> cells,
               std::byte* box) const;

    Product product_;
    Words words_;
    Fetching fetching_;
    const VectorKernels* kernels_;
    /// The last two axes. A block is whole lines, or a part of one.
    std::array<Product::Axis, 2> plane_;
    /// In bytes, between the lines and between the positions that offsets refer to.
    std::array<int64_t, 2> pitches_{};
    Dims rowOffsets_;
    std::optional<PatchGatherer> gatherer_;
    int64_t wordsAt_ = 0;
    int64_t gatheredAt_ = 0;
};

/// `ProductKernels::convert` for any type of data.
void convertToWords(Words words, const Conversion& conversion, const VectorKernels& kernels);

/// What stands for 0 in quads of this data.
inline int32_t unsignedZeroOf(const Product::Operand& data) {
    return data.dtype == DType::Int8 ? data.zeroPoint + 128 : data.zeroPoint;
}

}  // namespace sw::cpu
