#include "core/primitives/scalar.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace sw {
namespace {

float floorRemainder(float a, float b) {
    const float remainder = std::fmod(a, b);
    if (remainder == 0) return std::copysign(0.0F, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

Number applyToFloats(ScalarOp op, float a, float b) {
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
        case ScalarOp::Tanh: return std::tanh(a);
        case ScalarOp::Erf: return std::erf(a);
        default: std::abort();
    }
}

uint64_t integerPower(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1;
    uint64_t square = base;
    for (uint64_t bits = exponent < 0 ? exponent & 1 : exponent; bits != 0; bits >>= 1) {
        if (bits & 1) result *= square;
        square *= square;
    }
    return result;
}

/// In 64 bits and unsigned, so that it wraps; the caller narrows.
Number applyToIntegers(ScalarOp op, int64_t a, int64_t b) {
    const auto bitsA = static_cast<uint64_t>(a);
    const auto bitsB = static_cast<uint64_t>(b);
    const auto remainder = [&] { return b == 0 || b == -1 ? 0 : a % b; };
    switch (op) {
        case ScalarOp::Add: return bitsA + bitsB;
        case ScalarOp::Sub: return bitsA - bitsB;
        case ScalarOp::Mul: return bitsA * bitsB;
        case ScalarOp::Div: return b == 0 ? 0 : b == -1 ? 0 - bitsA : a / b;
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
        default: std::abort();
    }
}

}  // namespace

int arityOf(ScalarOp op) {
    if (op == ScalarOp::Select) return 3;
    return op == ScalarOp::Cast || op > ScalarOp::Select ? 1 : 2;
}

std::string_view toString(ScalarOp op) {
    constexpr std::array names{"cast",   "add", "sub",   "mul",  "div",        "mod",        "floor_mod", "pow",
                               "min",    "max", "equal", "less", "less_equal", "and",        "or",        "xor",
                               "select", "abs", "floor", "ceil", "round_even", "round_away", "sqrt",      "exp",
                               "log",    "sin", "cos",   "tanh", "erf"};
    static_assert(names.size() == static_cast<size_t>(ScalarOp::Erf) + 1);
    return names[static_cast<size_t>(op)];
}

Number applyScalar(ScalarOp op, DType result, Number a, Number b, Number c) {
    if (op == ScalarOp::Cast) return a.castTo(result);
    if (op == ScalarOp::Select) return a.integer() ? b : c;
    if (a.isReal()) return applyToFloats(op, a.as<float>(), b.as<float>());
    return applyToIntegers(op, a.integer(), b.integer()).castTo(result);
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
