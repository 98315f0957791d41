#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "core/tensor/dtype.h"

// The inner loops of convolutions and matrix products.
namespace sw::cpu {

/// Applied to each sum, the lower bound first. Neither is NaN.
struct Bounds {
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();
};

/// Of any target.
inline constexpr int64_t widestPanel = 64;
inline constexpr std::array<float, widestPanel> noBias{};
/// Rows of the result are made this many at a time.
inline constexpr int64_t rowsAtOnce = 6;

/// The inner loop multiplies 32-bit *words*. These are what a word may hold, by the count of its terms.
enum class Words : uint8_t {
    Floats = 1,
    /// Bytes less their zero points, as int16.
    Pairs = 2,
    /// For dot-product instructions: unsigned bytes of data, and signed ones of weights.
    Quads = 4,
};

constexpr int64_t termsIn(Words words) {
    return static_cast<int64_t>(words);
}
constexpr int64_t termBytesOf(Words words) {
    return 4 / termsIn(words);
}

/// Words that adjoin in each row of the data.
struct Segment {
    /// In bytes, from the start of the row.
    int64_t offset = 0;
    int64_t words = 0;
    /// Where its row of scales starts, if the panel is of int8.
    int64_t scalesAt = 0;
};

/// Up to so many rows, int8 weights are widened in registers. More rows share a panel that was widened before.
inline constexpr int64_t mostScaledRows = 2;

/// Some rows times a *panel*: up to `ProductKernels::panelWidth` columns of the right-hand side, packed word by word,
/// with each row filled up to whole vectors. A panel of quads starts with a row that is added to the sums. Sums of
/// bytes are int32. Exactly the result's elements are written.
struct PanelProduct {
    const std::byte* data = nullptr;
    /// In bytes, from `data`.
    const int64_t* rowOffsets = nullptr;
    std::span<const Segment> segments;
    const float* panel = nullptr;
    /// The weights that are needed next, which it asks the cache for as it goes.
    std::span<const std::byte> upcoming;
    /// If there are any, the data is floats and the panel holds int8.
    const float* scales = nullptr;
    /// Or it holds 4-bit weights. Each segment then starts with a row of int8, each column's least weight. Each later
    /// row says how far two terms' weights lie above that, the first in the lower half of a byte.
    bool holdsNibbles = false;
    /// For quads: null, or a vector for each row that is taken from its sums.
    const float* rowTerms = nullptr;
    /// What each row of sums starts from, filled up like the panel's. If null, the sums add to the result.
    const float* bias = nullptr;
    float* result = nullptr;
    int64_t resultPitch = 0;
    int64_t rows = 0;
    int64_t columns = 0;
    Bounds bounds;
};

/// Rows of stored elements that become the terms of words. Pitches count bytes, and each row may be overrun by a
/// vector.
struct Conversion {
    DType dtype = DType::Float32;
    int32_t zeroPoint = 0;
    const std::byte* in = nullptr;
    int64_t inPitch = 0;
    std::byte* out = nullptr;
    int64_t outPitch = 0;
    int64_t rows = 1;
    int64_t count = 0;
};

/// Dense rows of byte weights, each `width` long, that become `words` rows of a panel.
struct Interleaving {
    DType dtype = DType::Int8;
    int32_t zeroPoint = 0;
    const std::byte* in = nullptr;
    float* out = nullptr;
    int64_t words = 0;
    int64_t width = 0;
    /// For quads: the panel's first row, from which the weights' sums times the data's zero point are taken.
    float* offsets = nullptr;
    int32_t dataZeroPoint = 0;
};

struct DepthwiseTap {
    /// In bytes, from a row's place in the data.
    int64_t offset = 0;
    /// Its row of the weights.
    int64_t number = 0;
};

/// For each row, a sum over the taps for each channel.
struct DepthwiseBlock {
    const std::byte* data = nullptr;
    /// In bytes.
    const int64_t* rowOffsets = nullptr;
    std::span<const DepthwiseTap> taps;
    const float* weights = nullptr;
    int64_t weightPitch = 0;
    const float* bias = nullptr;
    float* result = nullptr;
    int64_t resultPitch = 0;
    int64_t rows = 0;
    int64_t channels = 0;
    Bounds bounds;
    /// Whether the data is unsigned bytes, and the weights, the bias and the sums are int32.
    bool sumsBytes = false;
};

/// Winograd's: each tile's patch of 4×4 becomes an element of 16 planes. Pitches count floats. Rows are filled up to
/// vectors.
struct PatchTransform {
    const std::byte* data;
    /// In bytes.
    const int64_t* tileOffsets;
    int64_t linePitch;
    int64_t cellPitch;
    int64_t tiles;
    int64_t channels;
    float* out;
    int64_t planePitch;
    int64_t tilePitch;
};

/// And back: from the sums of some tiles in a row, to the cells of their upper or lower line.
struct SumTransform {
    const float* sums;
    int64_t planePitch;
    int64_t tilePitch;
    int64_t line;
    int64_t cells;
    int64_t columns;
    const float* bias;
    Bounds bounds;
    float* result;
    int64_t resultPitch;
};

struct ProductKernels {
    int64_t panelWidth;
    bool hasQuads;
    void (*multiply)(Words words, const PanelProduct& product);
    void (*convert)(Words words, const Conversion& conversion);
    void (*interleave)(Words words, const Interleaving& interleaving);
    /// Dense rows of int8, each `width` long, times a scale for each column.
    void (*dequantize)(float* out, const std::byte* in, const float* scales, int64_t rows, int64_t width);
    /// These two go from such rows to a segment of a panel that holds nibbles, and from that to floats.
    void (*packNibbles)(std::byte* out, const std::byte* in, int64_t rows, int64_t width);
    void (*dequantizeNibbles)(float* out, const std::byte* in, const float* scales, int64_t rows, int64_t width);
    void (*filterDepthwise)(const DepthwiseBlock& block);
    void (*transformPatches)(const PatchTransform& transform);
    void (*transformSums)(const SumTransform& transform);
};

}  // namespace sw::cpu
