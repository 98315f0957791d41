#pragma once

#include "compute/cpu/dense/gatherer.h"
#include "compute/cpu/threads/task.h"

// A *patch* is the data that one cell of a product reads. Cells are taken in blocks, and each is a row of its block.
namespace sw::cpu {

enum class Fetching : uint8_t {
    InPlace,
    /// The box of data under the block is copied once, as words and with its padding.
    Staged,
    /// Each patch is copied, so overlapping ones repeat their data. This serves any geometry.
    Gathered,
};

/// How cells may be cut into blocks.
struct CellCuts {
    CellCuts(const Product& product, Words words, int64_t wantedRows);

    Fetching fetching = Fetching::Gathered;
    /// A band's rows are evenly spaced in the result. No block crosses from one band to the next.
    int64_t bandRows = 1;
    int64_t resultPitch = 0;
    /// A block's rows are a multiple of this, and no more than that.
    int64_t granule = 1;
    int64_t mostRows = 1;

    /// The rows of each block, if a band is cut into about so many.
    int64_t rowsOfBlocks(int64_t count) const;
};

/// Terms that are multiplied by one panel. Each entry adjoins in a patch.
using SumPart = std::vector<Terms>;

/// All the terms of a product, in parts of about equal size. There is one part even of none.
std::vector<SumPart> splitSum(const Product& product, Fetching fetching, int64_t mostTerms);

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
