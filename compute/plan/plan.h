#pragma once

#include <array>

#include "core/primitives/program.h"

// What the planner makes of a program, and the fast backends run. Addresses count elements, not bytes.
namespace sw::plan {

using BufferId = int32_t;
inline constexpr BufferId noBuffer = -1;

/// `offset + index · strides`, over a kernel's axes.
struct Affine {
    int64_t offset = 0;
    Dims strides;

    bool operator==(const Affine&) const = default;
};

/// Holds where `0 <= position < limit`.
struct Guard {
    Affine position;
    int64_t limit = 0;

    bool operator==(const Guard&) const = default;
};

struct Load {
    /// With `noBuffer`, the value is the address itself.
    BufferId buffer = noBuffer;
    Affine address;
    /// Where any fails, the value is `fill`, and the address may be outside the buffer and must not be read.
    std::vector<Guard> guards;
    Number fill;
    /// For a gather: the instruction's int32 argument times this is added to the address.
    int64_t indexStride = 0;

    bool operator==(const Load&) const = default;
};

inline constexpr int noArgument = -1;

/// Yields one value, which later instructions name by its position. A backend may keep a value of a narrow type in
/// the `widened` one, and a bool as 0 or 1.
struct Instruction {
    enum class Kind : uint8_t {
        Load,     ///< `load`; its only argument, if it has one, is a gather's index.
        Literal,  ///< `literal`. Users drag these, so they should not be compiled in.
        Reduced,  ///< The result of the kernel's reduction.
        Apply,    ///< `op` on the arguments.
    };

    Kind kind = Kind::Apply;
    DType dtype = DType::Float32;
    ScalarOp op = ScalarOp::Cast;
    std::array<int, 3> arguments{noArgument, noArgument, noArgument};
    Load load;
    Number literal;

    bool operator==(const Instruction&) const = default;
};

/// Computes one element: the value of the last instruction.
using ScalarProgram = std::vector<Instruction>;

/// Limits that the planner keeps in every kernel.
inline constexpr int maxInstructions = 96;     // In one scalar program.
inline constexpr int maxReadBuffers = 7;       // Different ones, so that with the result eight bindings suffice.
inline constexpr int64_t maxReduction = 1024;  // Terms for one element of a loop kernel.

struct Reduction {
    Reducer reducer = Reducer::Sum;
    /// At least one axis. The strides of `term` cover the kernel's dims and then these.
    Dims dims;
    ScalarProgram term;

    bool operator==(const Reduction&) const = default;
};

/// For each index of `dims`: reduces, if there is a reduction, then stores the value of `program`.
/// Maps, views, pads, windows, reductions and gathers all become this.
struct LoopKernel {
    /// At least one axis, and no zeros. Axes are merged where possible, and the last moves fastest in the result.
    Dims dims;
    std::optional<Reduction> reduction;
    ScalarProgram program;
    /// Row-major from 0, except where several kernels each write a part of one buffer.
    Affine store;
};

/// Loop kernels that run one after another on each row, so that softmax or a normalization crosses memory once.
/// All passes but the last write *local* buffers, which a backend holds for a few rows at a time, or not at all.
struct RowKernel {
    /// Its dims are `rows`, and its reduction's, if it has one, are `along`; or its dims are both of those together.
    /// Its loads have neither guards nor indices, and one of a local buffer has the address of that pass's store.
    struct Pass {
        BufferId result = noBuffer;
        LoopKernel kernel;
    };

    /// The axes that tell rows apart, and those within a row. Each has at least one, the slowest in memory first.
    Dims rows;
    Dims along;
    std::vector<Pass> passes;

    bool isPerRow(const Pass& pass) const { return pass.kernel.dims.size() == rows.size(); }
    bool isLocal(BufferId buffer) const;
};

/// An operand or result in place. Strides are not negative, and 0 only along a matrix product's batch axes or an axis
/// of size 1. The operands of a product are both bytes, or each float32 or float16, unless it has scales.
struct Strided {
    BufferId buffer = noBuffer;
    Dims dims;
    Affine address;
    DType dtype = DType::Float32;
};

/// As `prim::Conv`. The data's channels are contiguous. The result is a matrix with a row for each cell and a column
/// for each channel: its columns are contiguous, and its rows evenly spaced.
struct ConvKernel {
    prim::Conv geometry;
    Strided data;
    Strided weights;
    std::optional<Strided> bias;
    Strided result;
    /// Unless empty, makes what is stored from the float32 or int32 sum, which is its `Reduced`. Its loads have no
    /// guards, and their axes are those of `matrixDims`.
    ScalarProgram epilogue;
};

/// As `prim::MatMul`. One of each operand's last two strides is 1. The result and the epilogue are as a convolution's,
/// with the rows of the whole batch in one matrix.
struct MatMulKernel {
    Strided a;
    Strided b;
    Strided result;
    ScalarProgram epilogue;
    prim::ZeroPoints zeroPoints;
    /// Only in a plan for the CPU. Row-major.
    std::optional<Strided> scales;
    int64_t scaleBlock = 0;
    bool spansFourBits = false;
};

inline constexpr int64_t maxValueWidth = 128;

/// softmax(score(queries × keys)) × values, in float32, without the scores in memory. The operands have the same batch
/// axes, and then [queries, depth], [depth, keys] and [keys, width]. The result's columns are contiguous.
struct AttentionKernel {
    Strided queries;
    Strided keys;
    Strided values;
    Strided result;
    /// Over the axes of `scoreDims`, with the product of a query and a key as its `Reduced`. It has no guards.
    ScalarProgram score;
    /// Whether a query whose softmax is NaN, as it is where every key is masked, gives zeros.
    bool zeroesNan = false;
};

/// As `prim::Sequential`, with every operand and the result whole and row-major.
struct SequentialKernel {
    prim::Sequential primitive;
    std::vector<Strided> operands;
    Dims dims;
};

using Kernel = std::variant<LoopKernel, RowKernel, ConvKernel, MatMulKernel, AttentionKernel, SequentialKernel>;

/// Writes the whole of one buffer, which no other step writes. Its kernels write separate parts.
struct Step {
    BufferId result = noBuffer;
    std::vector<Kernel> kernels;
    /// The nodes whose work this is, each once.
    std::vector<prim::Origin> origins;
};

struct Buffer {
    DType dtype = DType::Float32;
    int64_t count = 0;
    std::optional<Tensor> constant;
    /// In the steps that the CPU runs for one block of rows after another: the next block often reads the same.
    bool recurs = false;

    int64_t byteCount() const { return count * byteSize(dtype); }
};

/// Whether work that spares later runs is worth its time and memory.
enum class Runs : uint8_t { Once, Many };

/// What a plan is made for. The CPU packs a product's weights as it goes, while for a GPU they are copied into the
/// order that it reads fastest. A GPU also needs more independent work to be busy.
enum class Processor : uint8_t { Cpu, Gpu };

/// A buffer is a constant, an input, or the result of a step. One that no step touches may be empty or unused.
struct Plan {
    std::vector<Buffer> buffers;
    std::vector<BufferId> inputs;
    std::vector<Step> steps;
    /// Each is the result of a step, and stands here once.
    std::vector<BufferId> outputs;
    Runs runs = Runs::Once;
};

/// Each once.
std::vector<BufferId> buffersReadBy(const Kernel& kernel);
std::vector<BufferId> buffersReadBy(const Step& step);

/// The types that every backend computes with, so that a product never leaves one for its epilogue's sake.
inline constexpr DTypeSet epilogueTypes{DType::Float32, DType::Float16, DType::Int8, DType::UInt8,
                                        DType::Int32,   DType::Int64,   DType::Bool};

/// The rows and columns of the result.
Dims matrixDims(const ConvKernel& kernel);
Dims matrixDims(const MatMulKernel& kernel);
/// Where that matrix lies in the result's buffer.
Affine matrixAddress(const ConvKernel& kernel);
Affine matrixAddress(const MatMulKernel& kernel);
/// The batch axes, the queries and the keys.
Dims scoreDims(const AttentionKernel& kernel);

/// The least and greatest value of `affine` over the indices of `dims`.
std::pair<int64_t, int64_t> rangeOf(const Affine& affine, const Dims& dims);

}  // namespace sw::plan
