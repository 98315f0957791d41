// Rows of data times a panel of weights.
#if defined(SHAPEWIRE_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_PANELS_INL_H
#undef SHAPEWIRE_PANELS_INL_H
#else
#define SHAPEWIRE_PANELS_INL_H
#endif

#include "compute/cpu/vector/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

// Each kind of terms adds the products of two vectors of words to the sums.

struct FloatTerms {
    static constexpr Words words = Words::Floats;
    static HWY_INLINE Floats added(Floats left, Floats right, Floats sums) { return hn::MulAdd(left, right, sums); }
};

struct ScaledTerms : FloatTerms {};
struct NibbleTerms : ScaledTerms {};

struct PairedTerms {
    static constexpr Words words = Words::Pairs;
    static HWY_INLINE Floats added(Floats left, Floats right, Floats sums) {
        const Tag<int32_t> d;
#if HWY_TARGET == HWY_SCALAR
        using Pair = std::array<int16_t, 2>;
        const auto a = std::bit_cast<Pair>(hn::GetLane(left));
        const auto b = std::bit_cast<Pair>(hn::GetLane(right));
        const Integers products = splat(a[0] * b[0] + a[1] * b[1]);
#else
        Integers others = hn::Zero(d);
        const Integers some = hn::ReorderWidenMulAccumulate(d, hn::BitCast(Tag<int16_t>(), left),
                                                            hn::BitCast(Tag<int16_t>(), right), hn::Zero(d), others);
        const Integers products = hn::RearrangeToOddPlusEven(some, others);
#endif
        return hn::BitCast(Tag<float>(), hn::Add(hn::BitCast(d, sums), products));
    }
};

/// VNNI, for which this version of Highway has neither a target nor an operation.
template <Words Kind>
struct DotProductTerms {
    static constexpr Words words = Kind;
    static HWY_INLINE Floats added([[maybe_unused]] Floats left, [[maybe_unused]] Floats right, Floats sums) {
#if HWY_TARGET == HWY_AVX3
        if constexpr (Kind == Words::Quads) asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(left.raw), "v"(right.raw));
        if constexpr (Kind == Words::Pairs) asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(left.raw), "v"(right.raw));
#elif HWY_TARGET == HWY_AVX2
        if constexpr (Kind == Words::Quads)
            asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(left.raw), "x"(right.raw));
        if constexpr (Kind == Words::Pairs)
            asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums.raw) : "x"(left.raw), "x"(right.raw));
#endif
        return sums;
    }
};

/// Walks through the upcoming weights while the tiles take their turns, and asks for its lines.
struct Lookahead {
    const char* next;
    int64_t step;
};

// NOLINTBEGIN(*-c-arrays): std::array would drop the vectors' attributes.
template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_INLINE void addTerm(Floats (&sums)[Rows][Vectors], const std::byte* (&rows)[Rows], int64_t at,
                        const Floats (&right)[Vectors]) {
    SW_EACH(row, Rows) {
        float word = 0;
        std::memcpy(&word, rows[row] + at, sizeof word);
        const Floats factor = splat(word);
        SW_EACH(v, Vectors) sums[row][v] = Terms::added(factor, right[v], sums[row][v]);
    }
}

template <int64_t Rows, int64_t Vectors>
HWY_INLINE void addNibbleTerms(Floats (&sums)[Rows][Vectors], const std::byte* (&rows)[Rows],
                               const PanelProduct& product, Lookahead& ahead) {
    constexpr int64_t lanes = lanesOf<float>;
    const auto* panel = reinterpret_cast<const int8_t*>(product.panel);
    for (const auto [offset, words, scalesAt] : product.segments) {
        Floats lowerZeros[Vectors];
        Floats upperZeros[Vectors];
        Floats scales[Vectors];
        SW_EACH(v, Vectors) {
            lowerZeros[v] = nibbleZeros(panel + v * lanes, lowerNibbleBase);
            upperZeros[v] = nibbleZeros(panel + v * lanes, upperNibbleBase);
            scales[v] = load(product.scales + scalesAt + v * lanes);
            // The next panel's scales, whose rows lie too far apart for the processor to guess.
            __builtin_prefetch(product.scales + scalesAt + (Vectors + v) * lanes);
        }
        panel += Vectors * lanes;
        for (int64_t at = offset, end = offset + 4 * words; at != end; at += 8, panel += Vectors * lanes) {
            __builtin_prefetch(ahead.next);
            ahead.next += 2 * ahead.step;
            Floats lower[Vectors];
            Floats upper[Vectors];
            SW_EACH(v, Vectors) {
                lower[v] = dequantizedNibbles<false>(panel + v * lanes, lowerZeros[v], scales[v]);
                upper[v] = dequantizedNibbles<true>(panel + v * lanes, upperZeros[v], scales[v]);
            }
            addTerm<FloatTerms>(sums, rows, at, lower);
            addTerm<FloatTerms>(sums, rows, at + 4, upper);
        }
    }
}

template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_INLINE void multiplyTile(const PanelProduct& product, int64_t firstRow, float* result, int64_t pitch,
                             Lookahead& ahead) {
    constexpr int64_t lanes = lanesOf<float>;
    const float* start = product.bias ? product.bias : result;
    const int64_t startPitch = product.bias ? 0 : pitch;
    constexpr bool isScaled = std::is_base_of_v<ScaledTerms, Terms>;
    const auto* panel = reinterpret_cast<const std::conditional_t<isScaled, int8_t, float>*>(product.panel);
    Floats sums[Rows][Vectors];
    const std::byte* rows[Rows];
    SW_EACH(row, Rows) {
        rows[row] = product.data + product.rowOffsets[firstRow + row];
        SW_EACH(v, Vectors) {
            sums[row][v] = load(start + row * startPitch + v * lanes);
        }
    }
    if constexpr (Terms::words == Words::Quads) {
        SW_EACH(row, Rows) {
            const Integers taken =
                product.rowTerms ? bitsOf(load(product.rowTerms + (firstRow + row) * lanes)) : splat(0);
            SW_EACH(v, Vectors)
            sums[row][v] = fromBits(hn::Sub(hn::Add(bitsOf(sums[row][v]), bitsOf(load(panel + v * lanes))), taken));
        }
        panel += Vectors * lanes;
    }
    if constexpr (std::is_same_v<Terms, NibbleTerms>) {
        addNibbleTerms(sums, rows, product, ahead);
    } else {
        for (const auto [offset, words, scalesAt] : product.segments) {
            _Pragma("GCC unroll 2") for (int64_t at = offset, end = offset + 4 * words; at != end;
                                         at += 4, panel += Vectors * lanes) {
                __builtin_prefetch(ahead.next);
                ahead.next += ahead.step;
                Floats right[Vectors];
                SW_EACH(v, Vectors) {
                    if constexpr (isScaled) {
                        right[v] = dequantized(panel + v * lanes, product.scales + scalesAt + v * lanes);
                    } else {
                        right[v] = load(panel + v * lanes);
                    }
                }
                addTerm<Terms>(sums, rows, at, right);
            }
        }
    }
    const Bounds bounds = product.bounds;
    SW_EACH(row, Rows)
    SW_EACH(v, Vectors)
    store(Terms::words == Words::Floats ? bounded(sums[row][v], bounds) : sums[row][v],
          result + row * pitch + v * lanes);
}
// NOLINTEND(*-c-arrays)

/// `tiles` times `Rows` rows, from `firstRow`.
template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_NOINLINE void multiplyTiles(const PanelProduct& product, int64_t firstRow, int64_t tiles) {
    constexpr int64_t width = Vectors * lanesOf<float>;
    const bool isRagged = product.columns < width;
    std::array<float, Rows * width> whole;  // NOLINT(*-member-init)
    if (isRagged) whole.fill(0);
    int64_t depth = 0;
    for (const Segment& segment : product.segments) depth += segment.words;
    const auto upcoming = static_cast<int64_t>(product.upcoming.size());
    Lookahead ahead{reinterpret_cast<const char*>(upcoming > 0 ? product.upcoming.data() : product.data) +
                        upcoming * firstRow / product.rows,
                    upcoming == 0 ? 0 : upcoming * Rows / (product.rows * depth) + 1};
    for (int64_t row = firstRow; row < firstRow + tiles * Rows; row += Rows) {
        float* result = product.result + row * product.resultPitch;
        for (int64_t k = 0; isRagged && !product.bias && k < Rows; ++k)
            copyFew<width>(&whole[k * width], result + k * product.resultPitch, product.columns);
        multiplyTile<Terms, Rows, Vectors>(product, row, isRagged ? whole.data() : result,
                                           isRagged ? width : product.resultPitch, ahead);
        for (int64_t k = 0; isRagged && k < Rows; ++k)
            copyFew<width>(result + k * product.resultPitch, &whole[k * width], product.columns);
    }
}

template <typename Terms, int64_t Vectors,
          int64_t Rows = std::is_base_of_v<ScaledTerms, Terms> ? mostScaledRows : rowsAtOnce>
HWY_INLINE void multiplyTilesOf(int64_t rows, const PanelProduct& product, int64_t firstRow, int64_t tiles) {
    if constexpr (Rows > 1) {
        if (rows < Rows) return multiplyTilesOf<Terms, Vectors, Rows - 1>(rows, product, firstRow, tiles);
    }
    multiplyTiles<Terms, Rows, Vectors>(product, firstRow, tiles);
}

template <typename Terms, int64_t Vectors = panelVectors>
void multiplyWith(const PanelProduct& product) {
    if constexpr (Vectors > 1) {
        if (product.columns <= (Vectors - 1) * lanesOf<float>) return multiplyWith<Terms, Vectors - 1>(product);
    }
    // Tiles of about equal height, since one of a row or two would wait on its own sums.
    const int64_t tiles = (product.rows + rowsAtOnce - 1) / rowsAtOnce;
    const int64_t height = product.rows / tiles;
    const int64_t taller = product.rows % tiles;
    if (taller > 0) multiplyTilesOf<Terms, Vectors>(height + 1, product, 0, taller);
    multiplyTilesOf<Terms, Vectors>(height, product, taller * (height + 1), tiles - taller);
}

inline constexpr bool canHaveDotProducts = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;

template <bool HasDotProducts>
void multiplyPanel(Words words, const PanelProduct& product) {
    if (product.holdsNibbles) return multiplyWith<NibbleTerms>(product);
    if (words == Words::Floats)
        return product.scales ? multiplyWith<ScaledTerms>(product) : multiplyWith<FloatTerms>(product);
    if constexpr (HasDotProducts) {
        words == Words::Quads ? multiplyWith<DotProductTerms<Words::Quads>>(product)
                              : multiplyWith<DotProductTerms<Words::Pairs>>(product);
    } else {
        multiplyWith<PairedTerms>(product);
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
