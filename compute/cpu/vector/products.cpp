#include "compute/cpu/vector/products.h"

#include <array>
#include <bit>
#include <cstring>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/vector/products.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)

#include "compute/cpu/vector/combiners-inl.h"

// Unrolled in full, so that arrays of vectors become registers.
#undef SW_EACH
#define SW_EACH(index, count) _Pragma("GCC unroll 8") for (int64_t index = 0; index < (count); ++index)  // NOLINT

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(*-c-arrays): std::array would drop the vectors' attributes.
constexpr int64_t lanes = lanesOf<float>;

HWY_INLINE Floats bounded(Floats x, Bounds bounds) {
    return atMostBound(atLeastBound(x, splat(bounds.low)), splat(bounds.high));
}

struct FloatTerms {
    static HWY_INLINE Floats added(Floats left, Floats right, Floats sums) { return hn::MulAdd(left, right, sums); }
    static HWY_INLINE Floats finished(Floats sums, Bounds bounds) { return bounded(sums, bounds); }
};

struct PairedTerms {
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
    static HWY_INLINE Floats finished(Floats sums, Bounds) { return sums; }
};

/// Walks through the panel after the present one while the tiles take their turns, and asks for its lines.
struct Lookahead {
    const char* next;
    int64_t step;
};

template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_INLINE void multiplyTile(const PanelProduct& product, const float* left, float* result, int64_t pitch,
                             Lookahead& ahead) {
    const float* start = product.bias ? product.bias : result;
    const int64_t startPitch = product.bias ? 0 : pitch;
    Floats sums[Rows][Vectors];
    SW_EACH(row, Rows) SW_EACH(v, Vectors) sums[row][v] = load(start + row * startPitch + v * lanes);
    const float* panel = product.panel;
    const int64_t leftPitch = product.leftPitch;
#pragma GCC unroll 2
    for (const float* const end = left + product.depth; left != end; ++left, panel += Vectors * lanes) {
        __builtin_prefetch(ahead.next);
        ahead.next += ahead.step;
        Floats right[Vectors];
        SW_EACH(v, Vectors) right[v] = load(panel + v * lanes);
        SW_EACH(row, Rows) {
            const Floats factor = splat(left[row * leftPitch]);
            SW_EACH(v, Vectors) sums[row][v] = Terms::added(factor, right[v], sums[row][v]);
        }
    }
    const Bounds bounds = product.bounds;
    SW_EACH(row, Rows)
    SW_EACH(v, Vectors) store(Terms::finished(sums[row][v], bounds), result + row * pitch + v * lanes);
}

/// `tiles` times `Rows` rows, from `firstRow`.
template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_NOINLINE void multiplyTiles(const PanelProduct& product, int64_t firstRow, int64_t tiles) {
    constexpr int64_t width = Vectors * lanes;
    const bool isRagged = product.columns < width;
    std::array<float, Rows * width> whole;  // NOLINT(*-member-init)
    if (isRagged) whole.fill(0);
    const int64_t rowBytes = width * sizeof(float);
    Lookahead ahead{reinterpret_cast<const char*>(product.panel) +
                        (product.rows + firstRow) * rowBytes * product.depth / product.rows,
                    (Rows * rowBytes + product.rows - 1) / product.rows};
    for (int64_t row = firstRow; row < firstRow + tiles * Rows; row += Rows) {
        float* result = product.result + row * product.resultPitch;
        for (int64_t k = 0; isRagged && !product.bias && k < Rows; ++k)
            copyFew<width>(&whole[k * width], result + k * product.resultPitch, product.columns);
        multiplyTile<Terms, Rows, Vectors>(product, product.left + row * product.leftPitch,
                                           isRagged ? whole.data() : result, isRagged ? width : product.resultPitch,
                                           ahead);
        for (int64_t k = 0; isRagged && k < Rows; ++k)
            copyFew<width>(result + k * product.resultPitch, &whole[k * width], product.columns);
    }
}

template <typename Terms, int64_t Vectors, int64_t Rows = rowsAtOnce>
HWY_INLINE void multiplyTilesOf(int64_t rows, const PanelProduct& product, int64_t firstRow, int64_t tiles) {
    if constexpr (Rows > 1) {
        if (rows < Rows) return multiplyTilesOf<Terms, Vectors, Rows - 1>(rows, product, firstRow, tiles);
    }
    multiplyTiles<Terms, Rows, Vectors>(product, firstRow, tiles);
}

template <typename Terms, int64_t Vectors>
void multiplyWith(const PanelProduct& product) {
    if constexpr (Vectors > 1) {
        if (product.columns <= (Vectors - 1) * lanes) return multiplyWith<Terms, Vectors - 1>(product);
    }
    // Tiles of about equal height, since one of a row or two would wait on its own sums.
    const int64_t tiles = (product.rows + rowsAtOnce - 1) / rowsAtOnce;
    const int64_t height = product.rows / tiles;
    const int64_t taller = product.rows % tiles;
    if (taller > 0) multiplyTilesOf<Terms, Vectors>(height + 1, product, 0, taller);
    multiplyTilesOf<Terms, Vectors>(height, product, taller * (height + 1), tiles - taller);
}

/// `Byte` is uint8_t or int8_t, and `Wide` the type that they are widened to.
template <typename Wide, typename Byte>
HWY_INLINE Vector<Wide> loadCentred(const std::byte* bytes, int32_t zeroPoint) {
    const auto narrow = hn::LoadU(hn::Rebind<Byte, Tag<Wide>>(), reinterpret_cast<const Byte*>(bytes));
    return hn::Sub(hn::PromoteTo(Tag<Wide>(), narrow), splat(static_cast<Wide>(zeroPoint)));
}

template <typename Byte>
void pairColumnsOf(const BytePairing pairing) {
    for (int64_t row = 0; row < pairing.rows; ++row) {
        const std::byte* in = pairing.bytes + row * pairing.pitch;
        auto* out = reinterpret_cast<int16_t*>(pairing.out + row * pairing.outPitch);
        for (int64_t i = 0; i < pairing.columns; i += lanesOf<int16_t>)
            store(loadCentred<int16_t, Byte>(in + i, pairing.zeroPoint), out + i);
    }
}

template <typename Byte>
void pairRowsOf(const BytePairing pairing) {
    for (int64_t row = 0; row < pairing.rows; ++row) {
        const std::byte* in = pairing.bytes + 2 * row * pairing.pitch;
        for (int64_t i = 0; i < pairing.columns; i += lanes) {
            const Integers low = hn::And(loadCentred<int32_t, Byte>(in + i, pairing.zeroPoint), splat(0xffff));
            const Integers high = loadCentred<int32_t, Byte>(in + pairing.pitch + i, pairing.zeroPoint);
            store(hn::BitCast(Tag<float>(), hn::Or(low, hn::ShiftLeft<16>(high))),
                  pairing.out + row * pairing.outPitch + i);
        }
    }
}

template <int64_t Cells, int64_t Vectors>
HWY_INLINE void filterTile(const DepthwiseRun& run, const float* data, float* result, int64_t channel) {
    Floats sums[Cells][Vectors];
    SW_EACH(v, Vectors) {
        const Floats bias = load(run.bias + channel + v * lanes);
        SW_EACH(cell, Cells) sums[cell][v] = bias;
    }
    const int64_t dataStep = run.dataStep;
    for (const DepthwiseTap& tap : run.taps) {
        const float* in = data + tap.dataOffset + channel;
        SW_EACH(v, Vectors) {
            const Floats weight = load(tap.weights + channel + v * lanes);
            SW_EACH(cell, Cells)
            sums[cell][v] = hn::MulAdd(load(in + cell * dataStep + v * lanes), weight, sums[cell][v]);
        }
    }
    const Bounds bounds = run.bounds;
    const int64_t resultStep = run.resultStep;
    if (Vectors == 1 && run.channels < lanes) {
        SW_EACH(cell, Cells) {
            std::array<float, lanes> whole{};
            store(bounded(sums[cell][0], bounds), whole.data());
            copyFew<lanes>(result + cell * resultStep, whole.data(), run.channels);
        }
        return;
    }
    SW_EACH(cell, Cells)
    SW_EACH(v, Vectors) store(bounded(sums[cell][v], bounds), result + cell * resultStep + channel + v * lanes);
}

template <int64_t Cells>
HWY_NOINLINE void filterCells(const DepthwiseRun& run, int64_t cell) {
    constexpr int64_t vectors = Cells > 2 ? 2 : 4;
    const float* data = run.data + cell * run.dataStep;
    float* result = run.result + cell * run.resultStep;
    int64_t channel = 0;
    for (; channel + vectors * lanes <= run.channels; channel += vectors * lanes)
        filterTile<Cells, vectors>(run, data, result, channel);
    // The last vector may overlap the one before.
    for (; channel < run.channels; channel += lanes)
        filterTile<Cells, 1>(run, data, result, std::max<int64_t>(0, std::min(channel, run.channels - lanes)));
}
// NOLINTEND(*-c-arrays)

}  // namespace

void multiplyPanel(const PanelProduct& product) {
    multiplyWith<FloatTerms, panelVectors>(product);
}

void multiplyPairs(const PanelProduct& product) {
    multiplyWith<PairedTerms, panelVectors>(product);
}

void pairColumns(const BytePairing& pairing) {
    pairing.isSigned ? pairColumnsOf<int8_t>(pairing) : pairColumnsOf<uint8_t>(pairing);
}

void pairRows(const BytePairing& pairing) {
    pairing.isSigned ? pairRowsOf<int8_t>(pairing) : pairRowsOf<uint8_t>(pairing);
}

void filterDepthwise(const DepthwiseRun& run) {
    constexpr int64_t most = 6;
    int64_t cell = 0;
    for (; cell + most <= run.cells; cell += most) filterCells<most>(run, cell);
    switch (run.cells - cell) {
        case 5: filterCells<5>(run, cell); break;
        case 4: filterCells<4>(run, cell); break;
        case 3: filterCells<3>(run, cell); break;
        case 2: filterCells<2>(run, cell); break;
        case 1: filterCells<1>(run, cell); break;
        default: break;
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
