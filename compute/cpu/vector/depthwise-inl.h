// Depthwise convolutions, with vectors along the channels.
#if defined(SHAPEWIRE_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_DEPTHWISE_INL_H
#undef SHAPEWIRE_DEPTHWISE_INL_H
#else
#define SHAPEWIRE_DEPTHWISE_INL_H
#endif

#include "compute/cpu/vector/combiners-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

// NOLINTBEGIN(*-c-arrays): std::array would drop the vectors' attributes.
template <int64_t Rows, int64_t Vectors>
HWY_INLINE void filterTile(const DepthwiseBlock& block, int64_t firstRow, int64_t channel) {
    constexpr int64_t lanes = lanesOf<float>;
    Floats sums[Rows][Vectors];
    const std::byte* rows[Rows];
    SW_EACH(row, Rows) {
        rows[row] = block.data + block.rowOffsets[firstRow + row] + channel * sizeof(float);
        SW_EACH(v, Vectors) sums[row][v] = load(block.bias + channel + v * lanes);
    }
    for (const auto [offset, number] : block.taps) {
        const float* weights = block.weights + number * block.weightPitch + channel;
        SW_EACH(v, Vectors) {
            const Floats weight = load(weights + v * lanes);
            SW_EACH(row, Rows)
            sums[row][v] =
                hn::MulAdd(load(reinterpret_cast<const float*>(rows[row] + offset) + v * lanes), weight, sums[row][v]);
        }
    }
    if (block.givesIntegers) {
        SW_EACH(row, Rows) SW_EACH(v, Vectors) sums[row][v] = fromBits(wholeNumbersOf(sums[row][v]));
    } else {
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

template <int64_t Rows>
HWY_NOINLINE void filterRows(const DepthwiseBlock& block, int64_t row) {
    constexpr int64_t lanes = lanesOf<float>;
    constexpr int64_t vectors = Rows > 2 ? 2 : 4;
    int64_t channel = 0;
    for (; channel + vectors * lanes <= block.channels; channel += vectors * lanes)
        filterTile<Rows, vectors>(block, row, channel);
    // The last vector may overlap the one before.
    for (; channel < block.channels; channel += lanes)
        filterTile<Rows, 1>(block, row, std::max<int64_t>(0, std::min(channel, block.channels - lanes)));
}

inline void filterDepthwise(const DepthwiseBlock& block) {
    int64_t row = 0;
    for (; row + rowsAtOnce <= block.rows; row += rowsAtOnce) filterRows<rowsAtOnce>(block, row);
    for (; row + 4 <= block.rows; row += 4) filterRows<4>(block, row);
    for (; row + 2 <= block.rows; row += 2) filterRows<2>(block, row);
    for (; row < block.rows; ++row) filterRows<1>(block, row);
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
