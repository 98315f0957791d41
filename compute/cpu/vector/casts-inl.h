// Casts over a tile. Bools are read and written as uint8.
#if defined(SHAPEWIRE_CASTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_CASTS_INL_H
#undef SHAPEWIRE_CASTS_INL_H
#else
#define SHAPEWIRE_CASTS_INL_H
#endif

#include <limits>

#include "compute/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE auto loadWidened(const T* from) {
    if constexpr (sizeof(T) == 1) {
        return hn::PromoteTo(Tag<int32_t>(), hn::LoadU(hn::Rebind<T, Tag<int32_t>>(), from));
    } else {
        return load(from);
    }
}

template <typename To>
HWY_INLINE void storeCast(Integers x, To* to) {
    if constexpr (std::floating_point<To>) {
        store(hn::ConvertTo(Tag<float>(), x), to);
    } else if constexpr (sizeof(To) == 1) {
        storeNarrowed(hn::And(x, splat(0xff)), reinterpret_cast<uint8_t*>(to));
    } else {
        store(x, to);
    }
}

template <typename To>
HWY_INLINE void storeCast(Floats x, To* to) {
    if constexpr (std::floating_point<To>) {
        store(x, to);
    } else {
        constexpr auto lowest = static_cast<float>(std::numeric_limits<To>::min());
        constexpr auto highest = static_cast<float>(std::numeric_limits<To>::max());
        const Floats clamped = hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(x), x), splat(lowest), splat(highest));
        if constexpr (sizeof(To) == 1) {
            storeNarrowed(hn::ConvertTo(Tag<int32_t>(), clamped), to);
        } else {
            // As a float, `highest` is one too many.
            const auto overflows = hn::Ge(clamped, splat(highest));
            const Integers inRange = hn::ConvertTo(Tag<int32_t>(), hn::IfThenZeroElse(overflows, clamped));
            const Integers greatest = splat(std::numeric_limits<To>::max());
            store(hn::IfThenElse(hn::RebindMask(Tag<int32_t>(), overflows), greatest, inRange), to);
        }
    }
}

template <typename From, typename To>
HWY_INLINE void castStep(To* out, const From* in) {
    storeCast(loadWidened(in), out);
}

template <typename From>
HWY_INLINE void nonZeroStep(uint8_t* out, const From* in) {
    const auto x = loadWidened(in);
    using Wide = hn::TFromV<std::remove_const_t<decltype(x)>>;
    storeBools<Wide>(hn::Not(hn::Eq(x, splat(Wide{0}))), out);
}

template <typename From, typename To>
To converted(From value) {
    return static_cast<To>(value);
}

template <typename From, typename To>
inline constexpr MapFunction vectorCast = Steps<castStep<From, To>, lanesOf<float>, To, From>::run;
template <typename From, typename To>
inline constexpr MapFunction scalarCast = scalarMap<converted<From, To>, To, From>;

// Without F16C, Highway's own conversions truncate, and know neither infinities nor NaN.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
using HalfTag = hn::Rebind<hwy::float16_t, Tag<float>>;

HWY_INLINE void toHalfStep(hwy::float16_t* out, const float* in) {
    hn::StoreU(hn::DemoteTo(HalfTag(), load(in)), HalfTag(), out);
}

HWY_INLINE void fromHalfStep(float* out, const hwy::float16_t* in) {
    store(hn::PromoteTo(Tag<float>(), hn::LoadU(HalfTag(), in)), out);
}

inline constexpr MapFunction toHalf = Steps<toHalfStep, lanesOf<float>, hwy::float16_t, float>::run;
inline constexpr MapFunction fromHalf = Steps<fromHalfStep, lanesOf<float>, float, hwy::float16_t>::run;
#else
inline constexpr MapFunction toHalf = scalarCast<float, Half>;
inline constexpr MapFunction fromHalf = scalarCast<Half, float>;
#endif

template <typename From>
MapFunction castFrom(DType to) {
    switch (to) {
        case DType::Float32: return vectorCast<From, float>;
        case DType::Int8: return vectorCast<From, int8_t>;
        case DType::UInt8: return vectorCast<From, uint8_t>;
        case DType::Int32: return vectorCast<From, int32_t>;
        case DType::Bool: return Steps<nonZeroStep<From>, lanesOf<float>, uint8_t, From>::run;
        case DType::Float16: return std::floating_point<From> ? toHalf : nullptr;
        case DType::Float64: return scalarCast<From, double>;
        case DType::Int64:
            if constexpr (std::integral<From>) return scalarCast<From, int64_t>;
            return nullptr;
        default: return nullptr;
    }
}

inline MapFunction reinterpretFor(int64_t bytes) {
    if (bytes == 1) return scalarCast<uint8_t, uint8_t>;
    if (bytes == 2) return scalarCast<uint16_t, uint16_t>;
    return bytes == 4 ? scalarCast<uint32_t, uint32_t> : scalarCast<uint64_t, uint64_t>;
}

inline float fromBFloat16(uint16_t bits) {
    return std::bit_cast<float>(uint32_t{bits} << 16);
}

inline MapFunction castFor(DType from, DType to) {
    switch (from) {
        case DType::Float32: return castFrom<float>(to);
        case DType::Int4:
        case DType::Int8: return castFrom<int8_t>(to);
        case DType::UInt4:
        case DType::UInt8:
        case DType::Bool: return castFrom<uint8_t>(to);
        case DType::Int32: return castFrom<int32_t>(to);
        case DType::Float16: return to == DType::Float32 ? fromHalf : nullptr;
        case DType::BFloat16: return to == DType::Float32 ? scalarMap<fromBFloat16, float, uint16_t> : nullptr;
        case DType::Float64: return to == DType::Float32 ? scalarCast<double, float> : nullptr;
        case DType::Int16: return to == DType::Int32 ? scalarCast<int16_t, int32_t> : nullptr;
        case DType::UInt16: return to == DType::Int32 ? scalarCast<uint16_t, int32_t> : nullptr;
        case DType::Int64: return to == DType::Int32 ? scalarCast<int64_t, int32_t> : nullptr;
        default: return nullptr;
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
