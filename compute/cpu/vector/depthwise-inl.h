// Depthwise convolutions, with vectors along the channels.
#if defined(SHAPEWIRE_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_DEPTHWISE_INL_H
#undef SHAPEWIRE_DEPTHWISE_INL_H
#else
#define SHAPEWIRE_DEPTHWISE_INL_H
#endif

#include "compute/cpu/vector/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

/// A byte is the first term of a pair whose second is 0, so the upper half of its weight counts for nothing.
template <typename Terms>
HWY_INLINE Floats channelsAt(const std::byte* cell, int64_t channel) {
    if constexpr (Terms::words == Words::Floats) {
        return load(reinterpret_cast<const float*>(cell) + channel);
    } else {
        return fromBits(loadCentred<int32_t>(reinterpret_cast<const uint8_t*>(cell) + channel, 0));
    }
}

// NOLINTBEGIN(*-c-arrays): std::array would drop the vectors' attributes.
template <typename Terms, int64_t Rows, int64_t Vectors>
HWY_INLINE void filterTile(const DepthwiseBlock& block, int64_t firstRow, int64_t channel) {
    constexpr int64_t lanes = lanesOf<float>;
    Floats sums[Rows][Vectors];
    const std::byte* rows[Rows];
    SW_EACH(row, Rows) {
        rows[row] = block.data + block.rowOffsets[firstRow + row];
        SW_EACH(v, Vectors) sums[row][v] = load(block.bias + channel + v * lanes);
    }
    for (const auto [offset, number] : block.taps) {
        const float* weights = block.weights + number * block.weightPitch + channel;
        SW_EACH(v, Vectors) {
            const Floats weight = load(weights + v * lanes);
            SW_EACH(row, Rows)
            sums[row][v] =
                Terms::added(channelsAt<Terms>(rows[row] + offset, channel + v * lanes), weight, sums[row][v]);
        }
    }
    if constexpr (Terms::words == Words::Floats) {
        SW_EACH(row, Rows) SW_EACH(v, Vectors) sums[row][v] = bounded(sums[row][v], block.bounds);
    }
    const int64_t pitch = block.resultPitch;
    float* result = block.result + firstRow * pitch + channel;
    if (Vectors == 1 && block.channels < lanes) {
        SW_EACH(row, Rows) {
            std::array<float, lanes> whole{};
            store(sums[row][0], whole.data());
            copyFew<lanes>(result + row * pitch, whole.data(), block.channels);
        }
        return;
    }
    SW_EACH(row, Rows) SW_EACH(v, Vectors) store(sums[row][v], result + row * pitch + v * lanes);
}
// NOLINTEND(*-c-arrays)

template <typename Terms, int64_t Rows>
HWY_NOINLINE void filterRows(const DepthwiseBlock& block, int64_t row) {
    constexpr int64_t lanes = lanesOf<float>;
    constexpr int64_t vectors = Rows > 2 ? 2 : 4;
    int64_t channel = 0;
    for (; channel + vectors * lanes <= block.channels; channel += vectors * lanes)
        filterTile<Terms, Rows, vectors>(block, row, channel);
    // The last vector may overlap the one before.
    for (; channel < block.channels; channel += lanes)
        filterTile<Terms, Rows, 1>(block, row, std::max<int64_t>(0, std::min(channel, block.channels - lanes)));
}

template <typename Terms>
void filterWith(const DepthwiseBlock& block) {
    int64_t row = 0;
    for (; row + rowsAtOnce <= block.rows; row += rowsAtOnce) filterRows<Terms, rowsAtOnce>(block, row);
    for (; row + 4 <= block.rows; row += 4) filterRows<Terms, 4>(block, row);
    for (; row + 2 <= block.rows; row += 2) filterRows<Terms, 2>(block, row);
    for (; row < block.rows; ++row) filterRows<Terms, 1>(block, row);
}

template <bool HasDotProducts>
void filterDepthwise(const DepthwiseBlock& block) {
    using ByteTerms = std::conditional_t<HasDotProducts, DotProductTerms<Words::Pairs>, PairedTerms>;
    block.sumsBytes ? filterWith<ByteTerms>(block) : filterWith<FloatTerms>(block);
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
