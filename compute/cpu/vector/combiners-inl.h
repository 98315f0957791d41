// The four operations that both maps and reductions use, on vectors of any width.
#if defined(SHAPEWIRE_COMBINERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_COMBINERS_INL_H
#undef SHAPEWIRE_COMBINERS_INL_H
#else
#define SHAPEWIRE_COMBINERS_INL_H
#endif

#include "compute/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

/// `picked` where neither is NaN. On x86 it is `a` if either is, and if they are zeros of either sign.
template <typename V>
HWY_INLINE V keepingNaN(V picked, [[maybe_unused]] V a, V b) {
    if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
        return hn::Or(picked, hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(b)));
#else
        return hn::IfThenElse(hn::IsNaN(a), a, hn::IfThenElse(hn::IsNaN(b), b, picked));
#endif
    }
    return picked;
}

struct Sum {
    template <typename V>
    static HWY_INLINE V of(V a, V b) {
        return hn::Add(a, b);
    }
};

struct Product {
    template <typename V>
    static HWY_INLINE V of(V a, V b) {
        // Unsigned, because signed lanes may not wrap.
        if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
            return hn::Mul(a, b);
        } else {
            const hn::DFromV<V> d;
            const hn::RebindToUnsigned<decltype(d)> bits;
            return hn::BitCast(d, hn::Mul(hn::BitCast(bits, a), hn::BitCast(bits, b)));
        }
    }
};

struct Least {
    template <typename V>
    static HWY_INLINE V of(V a, V b) {
        return keepingNaN(hn::Min(b, a), a, b);
    }
};

struct Greatest {
    template <typename V>
    static HWY_INLINE V of(V a, V b) {
        return keepingNaN(hn::Max(b, a), a, b);
    }
};

// As Least and Greatest, for a bound that is not NaN.

HWY_INLINE Floats atMostBound(Floats x, Floats bound) {
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) return hn::Min(bound, x);
    return hn::IfThenElse(hn::Lt(bound, x), bound, x);
}

HWY_INLINE Floats atLeastBound(Floats x, Floats bound) {
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) return hn::Max(bound, x);
    return hn::IfThenElse(hn::Gt(bound, x), bound, x);
}

HWY_INLINE Floats bounded(Floats x, Bounds bounds) {
    return atMostBound(atLeastBound(x, splat(bounds.low)), splat(bounds.high));
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
