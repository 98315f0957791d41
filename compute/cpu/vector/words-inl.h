// Stored elements as the words that products multiply.
#if defined(SHAPEWIRE_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_WORDS_INL_H
#undef SHAPEWIRE_WORDS_INL_H
#else
#define SHAPEWIRE_WORDS_INL_H
#endif

#include "compute/cpu/vector/combiners-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

/// `Byte` is uint8_t or int8_t, and `Wide` the type that they are widened to.
template <typename Wide, typename Byte>
HWY_INLINE Vector<Wide> loadCentred(const Byte* bytes, int32_t zeroPoint) {
    const auto narrow = hn::LoadU(hn::Rebind<Byte, Tag<Wide>>(), bytes);
    return hn::Sub(hn::PromoteTo(Tag<Wide>(), narrow), splat(static_cast<Wide>(zeroPoint)));
}

template <typename Out, typename In>
HWY_INLINE void convertRows(const Conversion conversion) {
    for (int64_t row = 0; row < conversion.rows; ++row) {
        const auto* in = reinterpret_cast<const In*>(conversion.in + row * conversion.inPitch);
        auto* out = reinterpret_cast<Out*>(conversion.out + row * conversion.outPitch);
#pragma GCC unroll 2
        for (int64_t i = 0; i < conversion.count; i += lanesOf<Out>) {
            if constexpr (std::is_same_v<Out, In>) {
                store(load(in + i), out + i);
            } else if constexpr (std::is_same_v<Out, uint8_t>) {
                store(hn::Xor(hn::BitCast(Tag<Out>(), load(in + i)), splat<Out>(0x80)), out + i);
            } else if constexpr (std::is_same_v<Out, int16_t>) {
                store(loadCentred<Out>(in + i, conversion.zeroPoint), out + i);
            } else {
                store(hn::ConvertTo(Tag<Out>(), loadCentred<int32_t>(in + i, conversion.zeroPoint)), out + i);
            }
        }
    }
}

template <typename Byte>
void convertBytes(Words words, const Conversion& conversion) {
    if (words == Words::Floats) return convertRows<float, Byte>(conversion);
    words == Words::Pairs ? convertRows<int16_t, Byte>(conversion) : convertRows<uint8_t, Byte>(conversion);
}

inline void convertToWords(Words words, const Conversion& conversion) {
    if (conversion.dtype == DType::Float32) return convertRows<float, float>(conversion);
    conversion.dtype == DType::Int8 ? convertBytes<int8_t>(words, conversion)
                                    : convertBytes<uint8_t>(words, conversion);
}

template <int Terms, typename Byte>
void interleaveAs(const Interleaving job) {
    constexpr int bits = 32 / Terms;
    for (int64_t column = 0; column < job.width; column += lanesOf<float>) {
        Integers total = splat(0);
        for (int64_t word = 0; word < job.words; ++word) {
            const Byte* in = reinterpret_cast<const Byte*>(job.in) + word * Terms * job.width + column;
            Vector<uint32_t> packed = splat(0U);
            SW_EACH(term, Terms) {
                const Integers weights = loadCentred<int32_t>(in + term * job.width, job.zeroPoint);
                total = hn::Add(total, weights);
                const auto lowBits = hn::And(hn::BitCast(Tag<uint32_t>(), weights), splat((1U << bits) - 1));
                packed = hn::Or(packed, hn::ShiftLeftSame(lowBits, static_cast<int>(term) * bits));
            }
            store(hn::BitCast(Tag<float>(), packed), job.out + word * job.width + column);
        }
        if (!job.offsets) continue;
        const Integers taken = Product::of(total, splat(job.dataZeroPoint));
        store(fromBits(hn::Sub(bitsOf(load(job.offsets + column)), taken)), job.offsets + column);
    }
}

inline void interleaveWeights(Words words, const Interleaving& job) {
    if (words == Words::Pairs)
        return job.dtype == DType::Int8 ? interleaveAs<2, int8_t>(job) : interleaveAs<2, uint8_t>(job);
    job.dtype == DType::Int8 ? interleaveAs<4, int8_t>(job) : interleaveAs<4, uint8_t>(job);
}

HWY_INLINE Floats dequantized(const int8_t* steps, const float* scales) {
    return hn::Mul(hn::ConvertTo(Tag<float>(), loadCentred<int32_t>(steps, 0)), load(scales));
}

inline void dequantizeRows(float* out, const std::byte* in, const float* scales, int64_t rows, int64_t width) {
    constexpr int64_t lookahead = 4096;
    const auto* steps = reinterpret_cast<const int8_t*>(in);
    for (int64_t row = 0; row < rows; ++row, steps += width, out += width) {
        __builtin_prefetch(steps + lookahead);
#pragma GCC unroll 4
        for (int64_t i = 0; i < width; i += lanesOf<float>) store(dequantized(steps + i, scales + i), out + i);
    }
}

inline void packNibbles(std::byte* out, const std::byte* in, int64_t rows, int64_t width) {
    const hn::Rebind<int8_t, Tag<float>> d;
    const hn::RebindToUnsigned<decltype(d)> narrow;
    for (int64_t column = 0; column < width; column += lanesOf<float>) {
        const auto* steps = reinterpret_cast<const int8_t*>(in) + column;
        auto least = hn::LoadU(d, steps);
        for (int64_t row = 1; row < rows; ++row) least = hn::Min(least, hn::LoadU(d, steps + row * width));
        const auto above = [&](int64_t row) {
            return hn::Sub(hn::BitCast(narrow, hn::LoadU(d, steps + row * width)), hn::BitCast(narrow, least));
        };
        auto* packed = reinterpret_cast<uint8_t*>(out) + column;
        hn::StoreU(hn::BitCast(narrow, least), narrow, packed);
        for (int64_t row = 0; row < rows; row += 2)
            hn::StoreU(hn::Or(above(row), hn::ShiftLeft<4>(above(row + 1))), narrow, packed += width);
    }
}

// A nibble is put into the mantissa of a power of two, at the place where it counts ones. That spares shifting and
// converting it.
inline constexpr float lowerNibbleBase = 0x1p23f;
inline constexpr float upperNibbleBase = 0x1p19f;

/// What is then taken from it, given the row of least weights.
HWY_INLINE Floats nibbleZeros(const int8_t* least, float base) {
    return hn::Sub(splat(base), hn::ConvertTo(Tag<float>(), loadCentred<int32_t>(least, 0)));
}

template <bool IsUpper>
HWY_INLINE Floats dequantizedNibbles(const int8_t* pairs, Floats zeros, Floats scales) {
    const Floats placed = hn::OrAnd(splat(IsUpper ? upperNibbleBase : lowerNibbleBase),
                                    fromBits(loadCentred<int32_t>(pairs, 0)), fromBits(splat(IsUpper ? 0xf0 : 0x0f)));
    return hn::Mul(hn::Sub(placed, zeros), scales);
}

inline void dequantizeNibbles(float* out, const std::byte* in, const float* scales, int64_t rows, int64_t width) {
    for (int64_t column = 0; column < width; column += lanesOf<float>) {
        const auto* pairs = reinterpret_cast<const int8_t*>(in) + column;
        const Floats lowerZeros = nibbleZeros(pairs, lowerNibbleBase);
        const Floats upperZeros = nibbleZeros(pairs, upperNibbleBase);
        const Floats scale = load(scales + column);
        for (int64_t row = 0; row < rows; row += 2) {
            pairs += width;
            store(dequantizedNibbles<false>(pairs, lowerZeros, scale), out + row * width + column);
            store(dequantizedNibbles<true>(pairs, upperZeros, scale), out + (row + 1) * width + column);
        }
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
