#include "core/primitives/scalar.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace sw {
namespace {

constexpr auto scalarOpTable = std::to_array<ScalarOpTraits>({
    {ScalarOp::Cast, "cast", 1, 2},
    {ScalarOp::Reinterpret, "reinterpret", 1, 2},
    {ScalarOp::Add, "add", 2, 1, false, "+"},
    {ScalarOp::Sub, "sub", 2, 1, false, "−"},
    {ScalarOp::Mul, "mul", 2, 1, false, "×"},
    {ScalarOp::Div, "div", 2, 4, false, "/"},
    {ScalarOp::Mod, "mod", 2, 20},
    {ScalarOp::FloorMod, "floor_mod", 2, 20},
    {ScalarOp::Pow, "pow", 2, 30},
    {ScalarOp::Min, "min", 2, 1},
    {ScalarOp::Max, "max", 2, 1},
    {ScalarOp::Equal, "equal", 2, 1, true, "="},
    {ScalarOp::Less, "less", 2, 1, true, "<"},
    {ScalarOp::LessEqual, "less_equal", 2, 1, true, "≤"},
    {ScalarOp::And, "and", 2, 1},
    {ScalarOp::Or, "or", 2, 1},
    {ScalarOp::Xor, "xor", 2, 1},
    {ScalarOp::ShiftLeft, "shift_left", 2, 2},
    {ScalarOp::ShiftRight, "shift_right", 2, 2},
    {ScalarOp::MulHigh, "mul_high", 2, 4},
    {ScalarOp::ShiftRound, "shift_round", 2, 4},
    {ScalarOp::Select, "select", 3, 1},
    {ScalarOp::Abs, "abs", 1, 2},
    {ScalarOp::Floor, "floor", 1, 2},
    {ScalarOp::Ceil, "ceil", 1, 2},
    {ScalarOp::RoundEven, "round_even", 1, 2},
    {ScalarOp::RoundAway, "round_away", 1, 4},
    {ScalarOp::Sqrt, "sqrt", 1, 4},
    {ScalarOp::Exp, "exp", 1, 12},
    {ScalarOp::Log, "log", 1, 15},
    {ScalarOp::Sin, "sin", 1, 15},
    {ScalarOp::Cos, "cos", 1, 15},
    {ScalarOp::Atan, "atan", 1, 20},
    {ScalarOp::Tanh, "tanh", 1, 20},
    {ScalarOp::Erf, "erf", 1, 20},
});
static_assert(std::ranges::is_sorted(scalarOpTable, {}, &ScalarOpTraits::op) &&
              static_cast<size_t>(scalarOpTable.back().op) + 1 == scalarOpTable.size());

template <typename Real>
Real floorRemainder(Real a, Real b) {
    const Real remainder = std::fmod(a, b);
    if (remainder == 0) return std::copysign(Real{0}, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

template <typename Real>
Number applyToFloats(ScalarOp op, Real a, Real b) {
    switch (op) {
        case ScalarOp::Add: return a + b;
        case ScalarOp::Sub: return a - b;
        case ScalarOp::Mul: return a * b;
        case ScalarOp::Div: return a / b;
        case ScalarOp::Mod: return std::fmod(a, b);
        case ScalarOp::FloorMod: return floorRemainder(a, b);
        case ScalarOp::Pow: return std::pow(a, b);
        case ScalarOp::Min: return std::isnan(b) ? b : std::min(a, b);
        case ScalarOp::Max: return std::isnan(b) ? b : std::max(a, b);
        case ScalarOp::Equal: return a == b;
        case ScalarOp::Less: return a < b;
        case ScalarOp::LessEqual: return a <= b;
        case ScalarOp::Abs: return std::abs(a);
        case ScalarOp::Floor: return std::floor(a);
        case ScalarOp::Ceil: return std::ceil(a);
        case ScalarOp::RoundEven: return std::nearbyint(a);
        case ScalarOp::RoundAway: return std::round(a);
        case ScalarOp::Sqrt: return std::sqrt(a);
        case ScalarOp::Exp: return std::exp(a);
        case ScalarOp::Log: return std::log(a);
        case ScalarOp::Sin: return std::sin(a);
        case ScalarOp::Cos: return std::cos(a);
        case ScalarOp::Atan: return std::atan(a);
        case ScalarOp::Tanh: return std::tanh(a);
        case ScalarOp::Erf: return std::erf(a);
        default: std::abort();
    }
}

uint64_t integerPower(__int128_t base, __int128_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1;
    uint64_t square = base;
    for (uint64_t bits = exponent < 0 ? exponent & 1 : exponent; bits != 0; bits >>= 1) {
        if (bits & 1) result *= square;
        square *= square;
    }
    return result;
}

__int128_t shiftedRounding(__int128_t value, __int128_t count) {
    return count == 0 ? value : (value + (1 << (count - 1)) - (value < 0 ? 1 : 0)) >> count;
}

/// The caller wraps the result to its type.
__int128_t applyToIntegers(ScalarOp op, __int128_t a, __int128_t b) {
    const auto remainder = [&] { return b == 0 ? 0 : a % b; };
    const bool shiftsAllOut = b < 0 || b >= 64;
    switch (op) {
        case ScalarOp::Add: return a + b;
        case ScalarOp::Sub: return a - b;
        case ScalarOp::Mul: return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
        case ScalarOp::Div: return b == 0 ? 0 : a / b;
        case ScalarOp::Mod: return remainder();
        case ScalarOp::FloorMod:
            return remainder() != 0 && (remainder() < 0) != (b < 0) ? remainder() + b : remainder();
        case ScalarOp::Pow: return integerPower(a, b);
        case ScalarOp::Min: return std::min(a, b);
        case ScalarOp::Max: return std::max(a, b);
        case ScalarOp::Equal: return a == b;
        case ScalarOp::Less: return a < b;
        case ScalarOp::LessEqual: return a <= b;
        case ScalarOp::And: return a & b;
        case ScalarOp::Or: return a | b;
        case ScalarOp::Xor: return a ^ b;
        case ScalarOp::ShiftLeft: return shiftsAllOut ? 0 : static_cast<uint64_t>(a) << b;
        case ScalarOp::ShiftRight: return a >> (shiftsAllOut ? 64 : b);
        case ScalarOp::MulHigh: return (a * b + (1 << 30)) >> 31;
        case ScalarOp::ShiftRound: return shiftedRounding(a, std::clamp<__int128_t>(b, 0, 31));
        default: std::abort();
    }
}

Number reinterpreted(Number number, DType from, DType to) {
    std::array<std::byte, sizeof(uint64_t)> bytes{};
    visitDType(from, [&]<typename T>(T) {
        const auto value = number.as<T>();
        std::memcpy(bytes.data(), &value, sizeof value);
    });
    return visitDType(to, [&]<typename T>(T value) {
        std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
        return Number(value);
    });
}

}  // namespace

const ScalarOpTraits& traitsOf(ScalarOp op) {
    return scalarOpTable[static_cast<size_t>(op)];
}

Number applyScalar(ScalarOp op, DType operand, DType result, Number a, Number b, Number c) {
    if (op == ScalarOp::Cast) return a.castTo(result);
    if (op == ScalarOp::Reinterpret) return reinterpreted(a, operand, result);
    if (op == ScalarOp::Select) return a.integer() ? b : c;
    if (operand == DType::Float64) return applyToFloats(op, a.real(), b.real());
    if (isFloat(operand)) return applyToFloats(op, a.as<float>(), b.as<float>());
    return Number(static_cast<uint64_t>(applyToIntegers(op, a.exactInteger(), b.exactInteger()))).castTo(result);
}

ScalarOp combinerOf(Reducer reducer) {
    constexpr std::array combiners{ScalarOp::Add, ScalarOp::Mul, ScalarOp::Min, ScalarOp::Max};
    return combiners[static_cast<size_t>(reducer)];
}

Number identityOf(Reducer reducer, DType dtype) {
    if (reducer == Reducer::Min) return Number(INFINITY).castTo(dtype);
    if (reducer == Reducer::Max) return Number(-INFINITY).castTo(dtype);
    return Number(reducer == Reducer::Sum ? 0 : 1).castTo(dtype);
}

}  // namespace sw
