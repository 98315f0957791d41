#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "compute/cpu/vector/products.h"
#include "core/primitives/scalar.h"

// The inner loops, compiled once for each vector target. Unless it is called exact, each may read and write up to
// `vectorBytes - 1` bytes past its last element, so that none needs a scalar tail.
namespace sw::cpu {

/// The widest vector of any target, and a cache line.
inline constexpr int64_t vectorBytes = 64;
/// Loops take up to four vectors a turn.
inline constexpr int64_t uniformBytes = 4 * vectorBytes;

/// The values of one instruction over a tile, in their stored type. Element i is at `i & mask`.
struct Operand {
    const std::byte* data = nullptr;
    int64_t mask = -1;

    /// One value for the whole tile, repeated at `data` for `uniformBytes`, or for the tile's length if that is less.
    static Operand uniform(const std::byte* data) { return {data, 0}; }
    bool isUniform() const { return mask == 0; }

    template <typename T>
    const T* at(int64_t index) const {
        return reinterpret_cast<const T*>(data) + (index & mask);
    }
};

/// Rows of elements in memory. Strides count elements, and may be 0 or negative.
struct Plane {
    const std::byte* first = nullptr;
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t rowStride = 0;
    int64_t columnStride = 0;
};

/// `out` is an argument, or overlaps none.
using MapFunction = void (*)(std::byte* out, const Operand* arguments, int64_t count);
/// Copies a plane to dense rows that start `pitch` elements apart. What lies between them may be overwritten.
using PackFunction = void (*)(std::byte* out, int64_t pitch, const Plane& plane);

struct ReduceFunctions {
    /// Element by element over one or more operands, from the left. `out` may be the first of them.
    void (*combine)(std::byte* out, std::span<const Operand> operands, int64_t count);
    /// Each of `rows` dense rows to one value.
    void (*reduceRows)(std::byte* out, const std::byte* in, int64_t rows, int64_t length);
};

struct VectorKernels {
    /// "AVX2", or "AVX2_VNNI" with the dot-product instructions.
    std::string target;

    /// By the type of the last argument and of the result. Null for a rare one, which is left to `applyScalar`.
    MapFunction (*mapFor)(ScalarOp op, DType argument, DType result);
    /// Likewise, but writing whole, aligned cache lines past the caches. Null but for common arithmetic.
    MapFunction (*streamingMapFor)(ScalarOp op, DType dtype);
    ReduceFunctions (*reduceFor)(Reducer reducer, DType dtype);
    PackFunction (*packFor)(int64_t elementSize);

    /// Exact: repeats the eight bytes of `pattern` along each row. `pitch` counts bytes.
    void (*fillRows)(std::byte* out, uint64_t pattern, int64_t bytes, int64_t rows, int64_t pitch);
    /// Exact: copies dense rows to rows that start `pitch` bytes apart.
    void (*spreadRows)(std::byte* out, const std::byte* in, int64_t bytes, int64_t rows, int64_t pitch);
    /// Exact: copies past the caches. A thread calls `finishStreaming` before another reads what it wrote.
    void (*stream)(std::byte* out, const std::byte* in, int64_t bytes);
    void (*finishStreaming)();

    bool includesAvx2;
    int64_t floatLanes;
    ProductKernels products;
};

/// For each target that this processor runs, widest first.
std::span<const VectorKernels> supportedKernels();

}  // namespace sw::cpu
