#pragma once

#include <array>
#include <string_view>
#include "core/tensor/number.h"

namespace sw {

/// Operations on single elements. `applyScalar` is their definition, which every backend must match.
///
/// Only Cast and Reinterpret see narrow types. The others take a type that is its own `widened`, all operands alike.
/// Floats follow C and integers wrap.
enum class ScalarOp : uint8_t {
    Cast,  ///< Any type to any other, as `Number::castTo`.

    Reinterpret,  ///< The same bits, as another type of the same width.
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

    // On bools, or on each bit of integers.
    And,
    Or,
    Xor,

    ShiftLeft,   ///< On integers. A count outside the type's bits shifts all of them out.
    ShiftRight,  ///< Likewise, keeping the sign.
    // On int32 alone, for fixed-point numbers.
    MulHigh,     ///< a * b / 2^31, where halves round up.
    ShiftRound,  ///< a / 2^b, where halves round away from zero. b is taken to be from 0 to 31.

    Select,  ///< A bool, the value if it is true, and the value if not.

    // On floats alone.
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
    Atan,
    Tanh,
    Erf,
};

struct ScalarOpTraits {
    ScalarOp op;
    std::string_view name;
    int arity;
    /// Roughly how many additions take as long.
    int cost;
    bool givesBool = false;
    /// How a formula writes it between its operands, if it does.
    std::string_view infix;
};

const ScalarOpTraits& traitsOf(ScalarOp op);
inline int arityOf(ScalarOp op) {
    return traitsOf(op).arity;
}
inline std::string_view toString(ScalarOp op) {
    return traitsOf(op).name;
}

/// `operand` is the last operand's type, and `result` is the type of what comes out. Operands past the arity are
/// ignored.
Number applyScalar(ScalarOp op, DType operand, DType result, Number a, Number b = {}, Number c = {});

/// How a window or reduction combines cells of a widened type.
enum class Reducer : uint8_t { Sum, Product, Min, Max };

ScalarOp combinerOf(Reducer reducer);
/// The result over no cells. For floats, Min and Max start from the infinities.
Number identityOf(Reducer reducer, DType dtype);

}  // namespace sw
