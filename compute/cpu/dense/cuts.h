#pragma once

#include "compute/cpu/dense/gatherer.h"

// How a product is cut to fit the caches: its cells into blocks, and its sums into parts.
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

/// The terms of a part of a matrix product, cut wherever their scales change.
std::vector<Terms> cutAtScales(const SumPart& part, int64_t scaleBlock);

/// The last two axes of the cells.
std::array<Product::Axis, 2> planeOf(const Product& product);
/// How many positions of the data lie under so many cells.
int64_t reachOf(const Product::Axis& axis, int64_t cells);
bool isStoredAsWords(DType dtype, Words words);

}  // namespace sw::cpu
