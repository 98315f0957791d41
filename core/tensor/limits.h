#pragma once

#include <cstdint>

// What Shapewire refuses to open, well above what users bring. docs/limits.md lists these with the others.
namespace sw {

inline constexpr int64_t maxGraphFileBytes = int64_t{1} << 30;
/// Protobuf's own limit. Side files have none.
inline constexpr int64_t maxOnnxFileBytes = (int64_t{1} << 31) - 1;
/// What a TFLite model may come to in memory, apart from its large weights.
inline constexpr int64_t maxTfliteStructureBytes = int64_t{1} << 30;
/// In a file, and again with every use of a block written out.
inline constexpr int64_t maxNodes = 2'000'000;
inline constexpr int maxBlockDepth = 64;
/// For a loop that is given no count, or the largest integer for one, as exporters write "while".
inline constexpr int64_t maxUncountedIterations = 1'000'000;
inline constexpr int64_t maxPixels = 250'000'000;

}  // namespace sw
