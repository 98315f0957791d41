// Every scalar operation but Cast, over a tile.
#if defined(SHAPEWIRE_MAPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_MAPS_INL_H
#undef SHAPEWIRE_MAPS_INL_H
#else
#define SHAPEWIRE_MAPS_INL_H
#endif

#include <cmath>

#include "compute/cpu/vector/combiners-inl.h"
#include "compute/cpu/vector/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE Vector<T> difference(Vector<T> a, Vector<T> b) {
    return hn::Sub(a, b);
}

template <ScalarOp Op>
HWY_INLINE Vector<uint8_t> logic(Vector<uint8_t> a, Vector<uint8_t> b) {
    if constexpr (Op == ScalarOp::And) return hn::And(a, b);
    return Op == ScalarOp::Or ? hn::Or(a, b) : hn::Xor(a, b);
}

template <ScalarOp Op, typename T>
HWY_INLINE void compareStep(uint8_t* out, const T* left, const T* right) {
    if constexpr (sizeof(T) != 4) {
        *out = Op == ScalarOp::Equal ? *left == *right : Op == ScalarOp::Less ? *left < *right : *left <= *right;
    } else if constexpr (Op == ScalarOp::Equal) {
        storeBools<T>(hn::Eq(load(left), load(right)), out);
    } else if constexpr (Op == ScalarOp::Less) {
        storeBools<T>(hn::Lt(load(left), load(right)), out);
    } else if constexpr (hwy::IsFloat<T>()) {
        storeBools<T>(hn::Le(load(left), load(right)), out);
    } else {
        storeBools<T>(hn::Not(hn::Lt(load(right), load(left))), out);
    }
}

template <ScalarOp Op, typename T>
inline constexpr MapFunction compareMap = Steps < compareStep<Op, T>,
                             sizeof(T) == 4 ? lanesOf<T> : 1, uint8_t, T, T > ::run;

template <typename T>
HWY_INLINE void selectStep(T* out, const uint8_t* condition, const T* ifTrue, const T* ifFalse) {
    if constexpr (sizeof(T) == 4) {
        store(hn::IfThenElse(loadBools<T>(condition), load(ifTrue), load(ifFalse)), out);
    } else {
        *out = *condition ? *ifTrue : *ifFalse;
    }
}

template <typename T>
inline constexpr MapFunction selectMap = Steps < selectStep<T>,
                             sizeof(T) == 4 ? lanesOf<T> : 1, T, uint8_t, T, T > ::run;

template <typename T>
T truncatedQuotient(T a, T b) {
    if (b == -1) return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(a));
    return b == 0 ? 0 : a / b;
}

template <typename T>
T truncatedRemainder(T a, T b) {
    if constexpr (std::floating_point<T>) {
        return std::fmod(a, b);
    } else {
        return b == 0 || b == -1 ? 0 : a % b;
    }
}

template <typename V = Floats>
HWY_INLINE V quotient(V a, V b) {
    return hn::Div(a, b);
}

inline float raised(float base, float exponent) {
    return std::pow(base, exponent);
}

inline void power(std::byte* out, const Operand* arguments, int64_t count) {
    // Squares are most of the powers in practice, and a product rounds them the same way.
    if (arguments[1].isUniform() && *arguments[1].at<float>(0) == 2) {
        const std::array twice{arguments[0], arguments[0]};
        binaryMap<Product::of<Floats>, float>(out, twice.data(), count);
    } else {
        scalarMap<raised, float, float, float>(out, arguments, count);
    }
}

template <ScalarOp Op>
HWY_INLINE Floats simpleFunction(Floats x) {
    if constexpr (Op == ScalarOp::Abs) return hn::Abs(x);
    if constexpr (Op == ScalarOp::Sqrt) return hn::Sqrt(x);
    // Not every target keeps the sign of a zero.
    if constexpr (Op == ScalarOp::Floor) return hn::CopySign(hn::Floor(x), x);
    if constexpr (Op == ScalarOp::Ceil) return hn::CopySign(hn::Ceil(x), x);
    if constexpr (Op == ScalarOp::RoundEven) return hn::CopySign(hn::Round(x), x);
    // With exactly a half, the float just below 0.5 would round up too.
    return hn::CopySign(hn::Floor(hn::Add(hn::Abs(x), splat(0x1.fffffep-2f))), x);
}

template <typename T>
MapFunction numericOperation(ScalarOp op) {
    switch (op) {
        case ScalarOp::Add: return binaryMap<Sum::of<Vector<T>>, T>;
        case ScalarOp::Sub: return binaryMap<difference<T>, T>;
        case ScalarOp::Mul: return binaryMap<Product::of<Vector<T>>, T>;
        case ScalarOp::Div:
            if constexpr (std::floating_point<T>) {
                return binaryMap<quotient<Vector<T>>, T>;
            } else {
                return scalarMap<truncatedQuotient<T>, T, T, T>;
            }
        case ScalarOp::Mod: return scalarMap<truncatedRemainder<T>, T, T, T>;
        case ScalarOp::Min: return binaryMap<Least::of<Vector<T>>, T>;
        case ScalarOp::Max: return binaryMap<Greatest::of<Vector<T>>, T>;
        case ScalarOp::Equal: return compareMap<ScalarOp::Equal, T>;
        case ScalarOp::Less: return compareMap<ScalarOp::Less, T>;
        case ScalarOp::LessEqual: return compareMap<ScalarOp::LessEqual, T>;
        case ScalarOp::Select: return selectMap<T>;
        default: return nullptr;
    }
}

inline MapFunction floatOperation(ScalarOp op) {
    switch (op) {
        case ScalarOp::Pow: return power;
        case ScalarOp::Abs: return unaryMap<simpleFunction<ScalarOp::Abs>, float>;
        case ScalarOp::Floor: return unaryMap<simpleFunction<ScalarOp::Floor>, float>;
        case ScalarOp::Ceil: return unaryMap<simpleFunction<ScalarOp::Ceil>, float>;
        case ScalarOp::RoundEven: return unaryMap<simpleFunction<ScalarOp::RoundEven>, float>;
        case ScalarOp::RoundAway: return unaryMap<simpleFunction<ScalarOp::RoundAway>, float>;
        case ScalarOp::Sqrt: return unaryMap<simpleFunction<ScalarOp::Sqrt>, float>;
        case ScalarOp::Exp: return unaryMap<exponential, float>;
        case ScalarOp::Log: return unaryMap<logarithm, float>;
        case ScalarOp::Sin: return unaryMap<sine, float>;
        case ScalarOp::Cos: return unaryMap<cosine, float>;
        case ScalarOp::Tanh: return unaryMap<hyperbolicTangent, float>;
        case ScalarOp::Erf: return unaryMap<errorFunction, float>;
        default: return numericOperation<float>(op);
    }
}

template <auto Function>
HWY_INLINE void streamingStep(float* out, const float* a, const float* b) {
    hn::Stream(Function(load(a), load(b)), Tag<float>(), out);
}

template <auto Function>
inline constexpr MapFunction streamingMap = Steps<streamingStep<Function>, lanesOf<float>, float, float, float>::run;

inline MapFunction streamingMapFor(ScalarOp op, DType dtype) {
    if (dtype != DType::Float32) return nullptr;
    switch (op) {
        case ScalarOp::Add: return streamingMap<Sum::of<Floats>>;
        case ScalarOp::Sub: return streamingMap<difference<float>>;
        case ScalarOp::Mul: return streamingMap<Product::of<Floats>>;
        case ScalarOp::Div: return streamingMap<quotient<Floats>>;
        case ScalarOp::Min: return streamingMap<Least::of<Floats>>;
        case ScalarOp::Max: return streamingMap<Greatest::of<Floats>>;
        default: return nullptr;
    }
}

inline MapFunction boolOperation(ScalarOp op) {
    switch (op) {
        case ScalarOp::And: return binaryMap<logic<ScalarOp::And>, uint8_t>;
        case ScalarOp::Or: return binaryMap<logic<ScalarOp::Or>, uint8_t>;
        case ScalarOp::Xor: return binaryMap<logic<ScalarOp::Xor>, uint8_t>;
        case ScalarOp::Select: return selectMap<uint8_t>;
        default: return nullptr;
    }
}

HWY_INLINE Integers bitwiseAnd(Integers a, Integers b) {
    return hn::And(a, b);
}

inline int32_t shiftedRight(int32_t value, int32_t count) {
    return value >> std::min<uint32_t>(count, 31);
}

HWY_INLINE Integers highProduct(Integers a, Integers b) {
#if HWY_TARGET == HWY_SCALAR
    return splat(static_cast<int32_t>((int64_t{hn::GetLane(a)} * hn::GetLane(b) + (1 << 30)) >> 31));
#else
    const auto rounded = [](Integers x, Integers y) HWY_ATTR {
        return hn::BitCast(Tag<uint64_t>(), hn::Add(hn::MulEven(x, y), splat(int64_t{1} << 30)));
    };
    const Integers even = hn::BitCast(Tag<int32_t>(), hn::ShiftRight<31>(rounded(a, b)));
    return hn::OddEven(hn::BitCast(Tag<int32_t>(), hn::ShiftLeft<1>(rounded(hn::DupOdd(a), hn::DupOdd(b)))), even);
#endif
}

HWY_INLINE Integers shiftedRounding(Integers value, Integers count) {
    count = hn::Min(hn::Max(count, splat(0)), splat(31));
    const Integers mask = hn::Sub(hn::Shl(splat(1), count), splat(1));
    const Integers threshold = hn::Sub(hn::ShiftRight<1>(mask), hn::BroadcastSignBit(value));
    return hn::Sub(hn::Shr(value, count), hn::VecFromMask(Tag<int32_t>(), hn::Gt(hn::And(value, mask), threshold)));
}

/// With the two that unpack 4-bit weights, and the two that rescale sums.
inline MapFunction int32Operation(ScalarOp op) {
    if (op == ScalarOp::MulHigh) return binaryMap<highProduct, int32_t>;
    if (op == ScalarOp::ShiftRound) return binaryMap<shiftedRounding, int32_t>;
    if (op == ScalarOp::And) return binaryMap<bitwiseAnd, int32_t>;
    if (op == ScalarOp::ShiftRight) return scalarMap<shiftedRight, int32_t, int32_t, int32_t>;
    return numericOperation<int32_t>(op);
}

inline MapFunction operationFor(ScalarOp op, DType argument) {
    switch (argument) {
        case DType::Float32: return floatOperation(op);
        case DType::Int32: return int32Operation(op);
        case DType::Float64: return numericOperation<double>(op);
        case DType::Int64: return numericOperation<int64_t>(op);
        case DType::Bool: return boolOperation(op);
        default: return nullptr;
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
