// Loops that turn an operation on vectors, or on single elements, into a MapFunction.
#if defined(SHAPEWIRE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_LANES_INL_H
#undef SHAPEWIRE_LANES_INL_H
#else
#define SHAPEWIRE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>

#include "compute/cpu/vector/kernels.h"

// Unrolled in full, so that arrays of vectors become registers.
#undef SW_EACH
#define SW_EACH(index, count) _Pragma("GCC unroll 16") for (int64_t index = 0; index < (count); ++index)  // NOLINT

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;
template <typename T>
inline constexpr int64_t lanesOf = hn::MaxLanes(Tag<T>());

using Floats = Vector<float>;
using Integers = Vector<int32_t>;

/// With the sums of `rowsAtOnce` rows, these fill the registers.
inline constexpr int64_t panelVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
static_assert(panelVectors * lanesOf<float> <= widestPanel);

/// It is compiled in a file of its own.
ProductKernels productKernels(bool withDotProducts);

/// Fewer than `Limit`, for which a call to memcpy would cost more than the copy.
template <int64_t Limit>
HWY_INLINE void copyFew(float* to, const float* from, int64_t count) {
    if constexpr (Limit > 1) {
        constexpr auto piece = static_cast<int64_t>(std::bit_ceil<size_t>(Limit) / 2);
        if (count < piece) return copyFew<piece>(to, from, count);
        std::memcpy(to, from, piece * sizeof(float));
        std::memcpy(to + count - piece, from + count - piece, piece * sizeof(float));
    }
}

template <typename T>
HWY_INLINE Vector<T> splat(T value) {
    return hn::Set(Tag<T>(), value);
}

template <typename T>
HWY_INLINE Vector<T> load(const T* from) {
    return hn::LoadU(Tag<T>(), from);
}

template <typename T>
HWY_INLINE void store(Vector<T> vector, T* to) {
    hn::StoreU(vector, Tag<T>(), to);
}

HWY_INLINE Integers bitsOf(Floats x) {
    return hn::BitCast(Tag<int32_t>(), x);
}

HWY_INLINE Floats fromBits(Integers bits) {
    return hn::BitCast(Tag<float>(), bits);
}

/// `Step` takes a pointer to the result and one to each argument, and computes `Lanes` elements.
template <auto Step, int64_t Lanes, typename Out, typename... In>
struct Steps {
    static void run(std::byte* out, const Operand* arguments, int64_t count) {
        loop(reinterpret_cast<Out*>(out), arguments, count, std::index_sequence_for<In...>());
    }

    template <size_t... K>
    static HWY_INLINE void loop(Out* out, const Operand* arguments, int64_t count, std::index_sequence<K...>) {
        // A copy, which the compiler knows that no store changes.
        const std::array<Operand, sizeof...(K)> in{arguments[K]...};
        int64_t i = 0;
        for (; i + 4 * Lanes <= count; i += 4 * Lanes) {
            Step(out + i, in[K].template at<In>(i)...);
            Step(out + i + Lanes, (in[K].template at<In>(i) + Lanes)...);
            Step(out + i + 2 * Lanes, (in[K].template at<In>(i) + 2 * Lanes)...);
            Step(out + i + 3 * Lanes, (in[K].template at<In>(i) + 3 * Lanes)...);
        }
        for (; i < count; i += Lanes) Step(out + i, in[K].template at<In>(i)...);
    }
};

template <auto Function, typename T, typename... In>
HWY_INLINE void vectorStep(T* out, const In*... in) {
    store(Function(load(in)...), out);
}

template <auto Function, typename Out, typename... In>
HWY_INLINE void scalarStep(Out* out, const In*... in) {
    *out = Function(*in...);
}

template <auto Function, typename T>
inline constexpr MapFunction unaryMap = Steps<vectorStep<Function, T, T>, lanesOf<T>, T, T>::run;
template <auto Function, typename T>
inline constexpr MapFunction binaryMap = Steps<vectorStep<Function, T, T, T>, lanesOf<T>, T, T, T>::run;
/// For what has no vector form.
template <auto Function, typename Out, typename... In>
inline constexpr MapFunction scalarMap = Steps<scalarStep<Function, Out, In...>, 1, Out, In...>::run;

/// Reads bools as a mask for lanes of T.
template <typename T>
HWY_INLINE hn::Mask<Tag<T>> loadBools(const uint8_t* from) {
    const Tag<T> d;
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag<T>>(), from);
    return hn::RebindMask(d, hn::Gt(hn::PromoteTo(Tag<int32_t>(), bytes), splat(0)));
}

/// Each lane must be in the range of `Byte`.
template <typename Byte>
HWY_INLINE void storeNarrowed(Integers vector, Byte* to) {
    const hn::Rebind<Byte, Tag<int32_t>> narrow;
    hn::StoreU(hn::DemoteTo(narrow, vector), narrow, to);
}

template <typename T>
HWY_INLINE void storeBools(hn::Mask<Tag<T>> mask, uint8_t* to) {
    storeNarrowed(hn::IfThenElseZero(hn::RebindMask(Tag<int32_t>(), mask), splat(1)), to);
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
