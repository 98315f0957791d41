#pragma once

#include "compute/cpu/vector/kernels.h"
#include "compute/plan/plan.h"

// The accumulator is a few vectors of a row, held in the processor's registers while a whole program runs on them.
// Every lane has 32 bits: narrower types are widened as they are loaded.
namespace sw::cpu {

/// Each replaces the accumulator, s, with a function of it and of its operand, x. A bool is a lane of all ones or
/// zeros.
enum class JitOp : uint8_t {
    Take,  ///< x
    Add,
    Sub,
    SubFrom,  ///< x - s
    Mul,
    Div,
    DivInto,  ///< x / s
    Min,
    Max,
    AtMost,          ///< Min, where x is not NaN.
    AtLeast,         ///< Max, likewise.
    ScaleNegatives,  ///< s < 0 ? s * x : s
    Equal,
    Less,
    LessEqual,
    And,
    Unless,  ///< s & ~x
    Or,
    Xor,
    // As the scalar operations of these names.
    ShiftLeft,
    ShiftRight,
    MulHigh,
    ShiftRound,
    // These do not read an operand.
    Square,
    Sqrt,
    Floor,
    Ceil,
    RoundEven,
    RoundToHalf,
    ToFloat,
    Truncate,  ///< To int32.
    Call,      ///< The step's function.
    Save,      ///< Stores the accumulator in a temporary.
    Prefetch,  ///< Asks for the operand's cache lines.
};

/// Where a step finds its operand.
struct Place {
    enum class Kind : uint8_t { Literal, Temporary, Stream };

    Kind kind = Kind::Temporary;
    /// Among those of its kind.
    int index = 0;
    /// In elements from where the stream is.
    int64_t offset = 0;
};

struct JitStep {
    JitOp op = JitOp::Take;
    Place place;
    /// Whether arithmetic and comparisons take their lanes as int32.
    bool onIntegers = false;
    MapFunction function = nullptr;
};

/// A buffer as a program moves through it. Loads that differ only a little in their offsets share one.
struct Stream {
    plan::BufferId buffer = plan::noBuffer;
    DType dtype = DType::Float32;
    /// Over the kernel's axes, of which the last two are rows and columns. The last stride is 0, 1 or 2.
    plan::Affine address;
};

/// Each has a register.
inline constexpr size_t mostStreams = 10;

struct JitCode {
    std::vector<JitStep> steps;
    std::vector<uint32_t> literals;
    std::vector<Stream> streams;
    DType result = DType::Float32;
    /// The first is for calls.
    int temporaries = 1;
};

/// For a program without guards or a reduction. Empty if it has int64, a rare operation, or a load that is no stream.
std::optional<JitCode> compileJitCode(const plan::ScalarProgram& program, const VectorKernels& kernels);

}  // namespace sw::cpu
