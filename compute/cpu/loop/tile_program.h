#pragma once

#include "compute/cpu/loop/tile_load.h"

namespace sw::cpu {

/// Room for `count` elements, and for what vector loops write past them.
int64_t reserveRegister(ScratchLayout& layout, int64_t count, int64_t elementSize);

/// A scalar program, run one instruction at a time over a whole tile.
class TileProgram {
public:
    TileProgram(const plan::ScalarProgram& program, const TileShape& shape, const VectorKernels& kernels,
                Tracks& tracks, ScratchLayout& layout);

    /// Before a thread's first tile.
    void start(const Frame& frame) const;
    /// The result lasts until the next run. It need not be at `destination`.
    Operand run(const Tile& tile, const Frame& frame, Operand reduced, Destination destination) const;

    /// Then only a register will do as a destination, since packing runs over the ends of rows.
    bool endsInLoad() const { return steps_.back().kind == plan::Instruction::Kind::Load; }

    /// How many turns a run gives the tile's prefetcher: one for each long step, and one for using the result.
    int64_t passCount() const;

private:
    static constexpr int64_t nowhere = -1;

    struct Step {
        plan::Instruction::Kind kind = plan::Instruction::Kind::Apply;
        ScalarOp op = ScalarOp::Cast;
        DType dtype = DType::Float32;
        std::array<int, 3> arguments{};
        int arity = 0;
        int64_t registerAt = nowhere;

        MapFunction function = nullptr;
        /// Elements in a uniform value of this type.
        int64_t uniformCount = 0;
        bool mayBeUniform = false;
        /// A Select that passes one argument on wherever its condition is uniform.
        bool mayForward = false;
        bool isPass = false;

        int load = 0;
        /// Of the Kept that tells what the register holds, if the load has a register to itself.
        int64_t keptAt = nowhere;
        uint64_t literal = 0;
    };

    struct Kept {
        int64_t address;
        TileDims extents;
    };

    Step compile(const plan::Instruction& instruction, const TileShape& shape, Tracks& tracks);
    void assignRegisters(const TileShape& shape, ScratchLayout& layout);
    Operand load(const Step& step, const Tile& tile, const Frame& frame, std::byte* out) const;
    Operand apply(const Step& step, MapFunction function, const Operand* values, int64_t count, std::byte* out) const;
    void applyToEach(const Step& step, const Operand* arguments, int64_t count, std::byte* out) const;

    const VectorKernels* kernels_;
    std::vector<Step> steps_;
    std::vector<TileLoad> loads_;
    /// The last step's function, if it has a form that streams.
    MapFunction streamingFunction_ = nullptr;
    /// Of an Operand for each step.
    int64_t valuesAt_;
};

}  // namespace sw::cpu
