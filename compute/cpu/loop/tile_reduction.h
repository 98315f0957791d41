#pragma once

#include "compute/cpu/loop/schedule.h"
#include "compute/cpu/loop/tile_program.h"

namespace sw::cpu {

/// A kernel's reduction, for every element of a tile.
class TileReduction {
public:
    TileReduction(const plan::LoopKernel& kernel, const Schedule& schedule, const VectorKernels& kernels,
                  Tracks& tracks, ScratchLayout& layout);

    /// Before a thread's first tile.
    void start(const Frame& frame) const { term_.start(frame); }
    Operand run(const Tile& tile, const Frame& frame) const;
    int64_t passCount() const { return term_.passCount() * (gathering_ == Gathering::ByTap ? termCount_ : 1); }

private:
    /// Terms that end in a load leave the program's registers free, so this many are combined in one pass.
    static constexpr int64_t largestBatch = 9;

    void tabulateTaps(const plan::LoopKernel& kernel, const Tracks& tracks);
    void combineTaps(const Tile& tile, const Frame& frame, std::byte* out) const;
    void reduceRows(const Tile& tile, const Frame& frame, std::byte* out) const;
    void foldInterleaved(const std::byte* row, int64_t width, const Frame& frame, std::byte* out) const;

    const VectorKernels* kernels_;
    Gathering gathering_;
    ReduceFunctions functions_;
    int64_t elementSize_;
    int64_t termCount_;
    int rank_;
    /// The term's tracks are those from here to `endTrack_`.
    int64_t firstTrack_;
    TileShape termShape_;
    TileProgram term_;
    int64_t endTrack_;
    /// By tap, then by track of the term: the distance from the first tap.
    std::vector<int64_t> tapOffsets_;
    int64_t positionsAt_ = 0;
    int64_t resultAt_;
    /// Registers for the taps of a batch; or two for the stages of a fold, and one for a uniform term in full.
    std::vector<int64_t> sparesAt_;
};

}  // namespace sw::cpu
