#pragma once

#include "core/tensor/number.h"

namespace sw {

/// Operations on single elements. `applyScalar` is their definition, which every backend must match.
///
/// Only Cast sees float16, int8 and uint8; the others take float32, int32 or int64, all operands alike.
/// Floats follow C and integers wrap.
enum class ScalarOp : uint8_t {
    Cast,  ///< Any type to any other, as `Number::castTo`.

    Add,
    Sub,
    Mul,
    Div,       ///< Integers truncate; a zero divisor gives 0, and lowest / -1 wraps.
    Mod,       ///< Exact, with the dividend's sign. For integers a divisor of 0 or -1 gives 0.
    FloorMod,  ///< Likewise, with the divisor's sign.
    Pow,       ///< For integers a negative power is 0, but for bases 1 and -1.
    Min,       ///< Keeps NaN.
    Max,       ///< Keeps NaN.

    // To bool.
    Equal,
    Less,
    LessEqual,

    // Bool to bool.
    And,
    Or,
    Xor,

    Select,  ///< A bool, the value if it is true, and the value if not.

    // Float32 alone.
    Abs,
    Floor,
    Ceil,
    RoundEven,  ///< Halves go to the even neighbour.
    RoundAway,  ///< Halves go away from zero.
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Erf,
};

int arityOf(ScalarOp op);
std::string_view toString(ScalarOp op);

/// The type in which values of `dtype` are computed: float32 for float16, int32 for the 8-bit integers.
constexpr DType widened(DType dtype) {
    if (dtype == DType::Float16) return DType::Float32;
    return dtype == DType::Int8 || dtype == DType::UInt8 ? DType::Int32 : dtype;
}

/// `result` is the type of what comes out. Operands past the arity are ignored.
Number applyScalar(ScalarOp op, DType result, Number a, Number b = {}, Number c = {});

/// How a window or reduction combines float32, int32 or int64 cells.
enum class Reducer : uint8_t { Sum, Product, Min, Max };

ScalarOp combinerOf(Reducer reducer);
/// The result over no cells. For floats, Min and Max start from the infinities.
Number identityOf(Reducer reducer, DType dtype);

}  // namespace sw
