#pragma once

#include "compute/cpu/loop/schedule.h"
#include "compute/cpu/threads/task.h"
#include "compute/cpu/vector/kernels.h"

namespace sw::cpu {

/// Writes a tile of a kernel's result, and not a byte beside it.
class TileStore {
public:
    TileStore(const plan::LoopKernel& kernel, plan::BufferId result, const Schedule& schedule,
              const VectorKernels& kernels, Tracks& tracks);

    /// Where the last instruction may write the tile itself, in whole vectors.
    Destination destination(const Tile& tile, const Frame& frame) const;
    void write(Operand values, const Tile& tile, const Frame& frame) const;
    /// After a thread's last tile.
    void finish() const;

private:
    std::byte* start(const Tile& tile, const Frame& frame) const;
    /// From dense `values` to rows that start `pitch` elements apart.
    void writeRows(std::byte* out, Operand values, int64_t columns, int64_t rows, int64_t pitch) const;

    const VectorKernels* kernels_;
    plan::BufferId buffer_;
    int64_t elementSize_;
    int track_;
    TileDims strides_;
    bool streams_;
};

}  // namespace sw::cpu
