// Combining the terms of a reduction.
#if defined(SHAPEWIRE_REDUCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_REDUCE_INL_H
#undef SHAPEWIRE_REDUCE_INL_H
#else
#define SHAPEWIRE_REDUCE_INL_H
#endif

#include "compute/cpu/vector/combiners-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

template <typename Combiner, typename T>
void combine(std::byte* bytes, std::span<const Operand> operands, int64_t count) {
    constexpr int64_t lanes = lanesOf<T>;
    auto* out = reinterpret_cast<T*>(bytes);
    const Operand first = operands.front();
    const std::span others = operands.subspan(1);
    int64_t i = 0;
    for (; i + 4 * lanes <= count; i += 4 * lanes) {
        const T* in = first.at<T>(i);
        auto a = load(in);
        auto b = load(in + lanes);
        auto c = load(in + 2 * lanes);
        auto d = load(in + 3 * lanes);
        for (const Operand& operand : others) {
            in = operand.at<T>(i);
            a = Combiner::of(a, load(in));
            b = Combiner::of(b, load(in + lanes));
            c = Combiner::of(c, load(in + 2 * lanes));
            d = Combiner::of(d, load(in + 3 * lanes));
        }
        store(a, out + i);
        store(b, out + i + lanes);
        store(c, out + i + 2 * lanes);
        store(d, out + i + 3 * lanes);
    }
    for (; i < count; i += lanes) {
        auto a = load(first.at<T>(i));
        for (const Operand& operand : others) a = Combiner::of(a, load(operand.at<T>(i)));
        store(a, out + i);
    }
}

template <typename Combiner, typename D>
HWY_INLINE hn::TFromD<D> reduceLanes(D, hn::Vec<D> vector) {
    if constexpr (hn::MaxLanes(D()) == 1) {
        return hn::GetLane(vector);
    } else {
        const hn::Half<D> half;
        return reduceLanes<Combiner>(half, Combiner::of(LowerHalf(half, vector), UpperHalf(half, vector)));
    }
}

/// `length` is at least one.
template <typename Combiner, typename T>
HWY_INLINE T reduceRow(const T* row, int64_t length) {
    constexpr int64_t lanes = lanesOf<T>;
    if (length < lanes) {
        const hn::CappedTag<T, 1> one;
        auto total = hn::LoadU(one, row);
        for (int64_t i = 1; i < length; ++i) total = Combiner::of(total, hn::LoadU(one, row + i));
        return hn::GetLane(total);
    }
    auto a = load(row);
    int64_t i = lanes;
    if (length >= 4 * lanes) {
        // Four chains hide the latency of each.
        auto b = load(row + lanes);
        auto c = load(row + 2 * lanes);
        auto d = load(row + 3 * lanes);
        for (i = 4 * lanes; i + 4 * lanes <= length; i += 4 * lanes) {
            a = Combiner::of(a, load(row + i));
            b = Combiner::of(b, load(row + i + lanes));
            c = Combiner::of(c, load(row + i + 2 * lanes));
            d = Combiner::of(d, load(row + i + 3 * lanes));
        }
        a = Combiner::of(Combiner::of(a, b), Combiner::of(c, d));
    }
    for (; i + lanes <= length; i += lanes) a = Combiner::of(a, load(row + i));
    if (i < length) a = hn::IfThenElse(hn::FirstN(Tag<T>(), length - i), Combiner::of(a, load(row + i)), a);
    return reduceLanes<Combiner>(Tag<T>(), a);
}

template <typename Combiner, typename T>
void reduceRows(std::byte* out, const std::byte* in, int64_t rows, int64_t length) {
    for (int64_t row = 0; row < rows; ++row) {
        reinterpret_cast<T*>(out)[row] = reduceRow<Combiner>(reinterpret_cast<const T*>(in) + row * length, length);
    }
}

template <typename Combiner>
ReduceFunctions reduceWith(DType dtype) {
    if (dtype == DType::Float32) return {combine<Combiner, float>, reduceRows<Combiner, float>};
    if (dtype == DType::Int32) return {combine<Combiner, int32_t>, reduceRows<Combiner, int32_t>};
    if (dtype == DType::Float64) return {combine<Combiner, double>, reduceRows<Combiner, double>};
    if (dtype == DType::UInt64) return {combine<Combiner, uint64_t>, reduceRows<Combiner, uint64_t>};
    return {combine<Combiner, int64_t>, reduceRows<Combiner, int64_t>};
}

inline ReduceFunctions reduceFor(Reducer reducer, DType dtype) {
    switch (reducer) {
        case Reducer::Sum: return reduceWith<Sum>(dtype);
        case Reducer::Product: return reduceWith<Product>(dtype);
        case Reducer::Min: return reduceWith<Least>(dtype);
        case Reducer::Max: break;
    }
    return reduceWith<Greatest>(dtype);
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
