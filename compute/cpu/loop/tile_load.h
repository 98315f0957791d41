#pragma once

#include "compute/cpu/loop/tile.h"
#include "compute/cpu/threads/task.h"
#include "compute/cpu/vector/kernels.h"

namespace sw::cpu {

/// A Load instruction over a tile: in place where memory allows, and else packed into a register.
class TileLoad {
public:
    TileLoad(const plan::Instruction& instruction, const TileShape& shape, const VectorKernels& kernels,
             Tracks& tracks);

    /// `index` is a gather's, or null. The result is in `out`, or in the buffer.
    Operand read(const Tile& tile, const Frame& frame, std::byte* out, const Operand* index) const;

    /// Whether a tile that no guard cuts has one value throughout.
    bool isUniform() const { return uniform_; }
    /// Whether values repeat within a tile and depend on `address` alone, so that the next tile may need the same.
    bool isWorthKeeping() const;
    int64_t address(const Tile& tile) const { return tile.positions[track_]; }

private:
    struct Bound {
        int track = 0;
        TileDims strides{};
        int64_t limit = 0;
        /// How far the position falls and rises within a whole tile.
        int64_t fall = 0;
        int64_t rise = 0;
    };

    /// A box within the tile.
    struct Region {
        TileDims starts{};
        TileDims extents{};
    };

    /// One call of `read`.
    struct Reading {
        const Tile& tile;
        const std::byte* buffer;
        int64_t address;
        const int32_t* indices;
        std::byte* out;
        TileDims outStrides;
    };

    enum class Clipped : uint8_t { Box, Empty, Irregular };

    Operand repeat(uint64_t pattern, std::byte* out) const;
    uint64_t patternAt(const std::byte* buffer, int64_t address) const;
    Clipped clip(const Tile& tile, Region& region) const;
    /// `slab` is contiguous in the register, and `clipped` and `valid` are what `clip` made of it.
    void readSlab(const Reading& reading, const Region& slab, Clipped clipped, const Region& valid) const;
    void readBox(const Reading& reading, const Region& box) const;
    /// For gathers, and for loads of the address itself.
    void readElements(const Reading& reading, const Region& box) const;
    void readRow(const Reading& reading, int64_t address, int64_t place, int64_t count) const;

    const VectorKernels* kernels_;
    PackFunction pack_;
    plan::BufferId buffer_;
    DType dtype_;
    int64_t elementSize_;
    int track_;
    TileDims strides_;
    int64_t indexStride_;
    std::vector<Bound> bounds_;
    uint64_t fill_;
    bool uniform_;
    bool repeats_ = false;
};

}  // namespace sw::cpu
