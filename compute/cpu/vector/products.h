#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

// The inner loops of convolutions and matrix products. They write exactly their elements.
namespace sw::cpu {

/// Applied to each sum, the lower bound first. Neither is NaN.
struct Bounds {
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();
};

/// Of any target.
inline constexpr int64_t widestPanel = 64;
/// Rows of the result are made this many at a time.
inline constexpr int64_t rowsAtOnce = 6;

/// Some rows times a *panel*: up to `VectorKernels::panelWidth` columns of the right-hand side, packed row by row, with
/// each row filled up to whole vectors. In a product of bytes, each float of an operand holds two terms as int16, and
/// each of the result an int32.
struct PanelProduct {
    const float* left = nullptr;
    int64_t leftPitch = 0;
    const float* panel = nullptr;
    /// What each row of sums starts from, filled up like the panel's. If null, the sums add to the result.
    const float* bias = nullptr;
    float* result = nullptr;
    int64_t resultPitch = 0;
    int64_t rows = 0;
    int64_t depth = 0;
    int64_t columns = 0;
    Bounds bounds;
};

/// Rows of bytes that become int16, less their zero point, two to a float.
struct BytePairing {
    const std::byte* bytes = nullptr;
    /// Of what is written.
    int64_t rows = 0;
    /// Of the bytes.
    int64_t columns = 0;
    int64_t pitch = 0;
    bool isSigned = false;
    int32_t zeroPoint = 0;
    float* out = nullptr;
    int64_t outPitch = 0;
};

struct DepthwiseTap {
    /// From a cell's place in the data.
    int64_t dataOffset = 0;
    /// One for each channel.
    const float* weights = nullptr;
};

/// Cells in a row, for all of which the same taps fall inside the data.
struct DepthwiseRun {
    const float* data = nullptr;
    int64_t dataStep = 0;
    std::span<const DepthwiseTap> taps;
    const float* bias = nullptr;
    float* result = nullptr;
    int64_t resultStep = 0;
    int64_t cells = 0;
    int64_t channels = 0;
    Bounds bounds;
};

}  // namespace sw::cpu
