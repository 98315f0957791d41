// Bringing strided elements together. Each way writes rows in rising order, so that one overwrites the last's overrun.
#if defined(SHAPEWIRE_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_PACK_INL_H
#undef SHAPEWIRE_PACK_INL_H
#else
#define SHAPEWIRE_PACK_INL_H
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "compute/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE const T* rowOf(const Plane& plane, int64_t row) {
    return reinterpret_cast<const T*>(plane.first) + row * plane.rowStride;
}

template <typename T>
void packElements(T* out, int64_t pitch, const Plane plane) {
    for (int64_t row = 0; row < plane.rows; ++row, out += pitch) {
        const T* in = rowOf<T>(plane, row);
#pragma GCC unroll 4
        for (int64_t i = 0; i < plane.columns; ++i) out[i] = in[i * plane.columnStride];
    }
}

template <typename T>
void packRepeats(T* out, int64_t pitch, const Plane plane) {
    for (int64_t row = 0; row < plane.rows; ++row, out += pitch) {
        const auto value = splat(*rowOf<T>(plane, row));
#pragma GCC unroll 2
        for (int64_t i = 0; i < plane.columns; i += lanesOf<T>) store(value, out + i);
    }
}

template <typename T>
void packRuns(T* out, int64_t pitch, const Plane plane) {
    constexpr int64_t lanes = lanesOf<T>;
    constexpr int64_t shortRun = 16;
    if (plane.columns * int64_t{sizeof(T)} <= shortRun) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < plane.rows; ++row) std::memcpy(out + row * pitch, rowOf<T>(plane, row), shortRun);
        return;
    }
    for (int64_t row = 0; row < plane.rows; ++row, out += pitch) {
        const T* in = rowOf<T>(plane, row);
        int64_t i = 0;
        for (; i + 4 * lanes <= plane.columns; i += 4 * lanes) {
            store(load(in + i), out + i);
            store(load(in + i + lanes), out + i + lanes);
            store(load(in + i + 2 * lanes), out + i + 2 * lanes);
            store(load(in + i + 3 * lanes), out + i + 3 * lanes);
        }
        for (; i < plane.columns; i += lanes) store(load(in + i), out + i);
    }
}

#if HWY_TARGET != HWY_SCALAR
inline constexpr int64_t blockBytes = 16;

/// Picks every whole run out of a block of bytes.
struct RunShuffle {
    std::array<uint8_t, blockBytes> picks{};
    int64_t runs = 0;
};

/// By the bytes in a run, and from one run to the next.
inline constexpr auto runShuffles = [] {
    std::array<std::array<RunShuffle, blockBytes>, blockBytes> table{};
    for (int64_t run = 1; run < blockBytes; ++run) {
        for (int64_t stride = 1; run + stride <= blockBytes; ++stride) {
            RunShuffle& shuffle = table[run][stride];
            shuffle.runs = std::min((blockBytes - run) / stride + 1, blockBytes / run);
            for (int64_t i = 0; i < shuffle.runs * run; ++i) shuffle.picks[i] = i / run * stride + i % run;
        }
    }
    return table;
}();

/// Whether a block holds at least two runs. Sizes are in bytes.
inline bool areCloseRuns(int64_t run, int64_t stride) {
    return stride > 0 && run + stride <= blockBytes && 2 * run <= blockBytes;
}

template <typename T>
void packCloseRuns(T* to, const T* from, int64_t count, int64_t length, int64_t stride) {
    const hn::Full128<uint8_t> d;
    const RunShuffle& shuffle = runShuffles[length * sizeof(T)][stride * sizeof(T)];
    const auto picks = hn::LoadU(d, shuffle.picks.data());
    const int64_t inStep = shuffle.runs * stride * sizeof(T);
    const int64_t outStep = shuffle.runs * length * sizeof(T);
    const auto* in = reinterpret_cast<const uint8_t*>(from);
    const auto* end = reinterpret_cast<uint8_t*>(to + count * length);
    auto* out = reinterpret_cast<uint8_t*>(to);
    // So few bytes move in each turn that the processor would not look far enough ahead. This is past the tile, and
    // past those that pick other runs from the same lines.
    constexpr int64_t lookahead = 32 << 10;
    for (; out + 3 * outStep < end; out += 4 * outStep, in += 4 * inStep) {
        __builtin_prefetch(in + lookahead);
        const auto a = hn::TableLookupBytes(hn::LoadU(d, in), picks);
        const auto b = hn::TableLookupBytes(hn::LoadU(d, in + inStep), picks);
        const auto c = hn::TableLookupBytes(hn::LoadU(d, in + 2 * inStep), picks);
        const auto e = hn::TableLookupBytes(hn::LoadU(d, in + 3 * inStep), picks);
        hn::StoreU(a, d, out);
        hn::StoreU(b, d, out + outStep);
        hn::StoreU(c, d, out + 2 * outStep);
        hn::StoreU(e, d, out + 3 * outStep);
    }
    for (; out < end; out += outStep, in += inStep) hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, in), picks), d, out);
}

template <int64_t Stride, typename T>
HWY_INLINE Vector<T> loadEvery(const T* in) {
    constexpr int64_t lanes = lanesOf<T>;
    if constexpr (Stride == 1) {
        return load(in);
    } else if constexpr (Stride == 3) {
        Vector<T> first;
        Vector<T> second;
        Vector<T> third;
        hn::LoadInterleaved3(Tag<T>(), in, first, second, third);
        return first;
    } else {
        return hn::ConcatEven(Tag<T>(), loadEvery<Stride / 2>(in + Stride / 2 * lanes), loadEvery<Stride / 2>(in));
    }
}

/// Rows are at least a vector long.
template <int64_t Stride, typename T>
void packEvery(T* out, int64_t pitch, const Plane plane) {
    const int64_t last = plane.columns - lanesOf<T>;
    for (int64_t row = 0; row < plane.rows; ++row, out += pitch) {
        const T* in = rowOf<T>(plane, row);
        for (int64_t i = 0; i < last; i += lanesOf<T>) store(loadEvery<Stride>(in + Stride * i), out + i);
        // The last overlaps the one before, since several vectors could reach further than may be read.
        store(loadEvery<Stride>(in + Stride * last), out + last);
    }
}

/// For a plane whose columns are contiguous, in square blocks. Interleaving the first half of a block's lines with the
/// second, once for each halving of its side, transposes it.
template <typename T>
void packTransposed(T* out, int64_t pitch, const Plane plane) {
    const hn::Full128<T> d;
    constexpr int64_t side = blockBytes / sizeof(T);
    constexpr int64_t rounds = std::countr_zero(size_t{side});
    using Lines = hn::Vec<hn::Full128<T>>[side];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes.
    const int64_t lastColumn = plane.columns - 1;
    for (int64_t row = 0; row < plane.rows; row += side) {
        const T* in = rowOf<T>(plane, row);
        // From the right, because a ragged block runs over into the start of the next row.
        for (int64_t column = lastColumn / side * side; column >= 0; column -= side) {
            Lines lines;
            SW_EACH(k, side) lines[k] = hn::LoadU(d, in + std::min(column + k, lastColumn) * plane.columnStride);
            SW_EACH(round, rounds) {
                Lines before;
                SW_EACH(k, side) before[k] = lines[k];
                SW_EACH(k, side / 2) {
                    lines[2 * k] = hn::InterleaveLower(d, before[k], before[k + side / 2]);
                    lines[2 * k + 1] = hn::InterleaveUpper(d, before[k], before[k + side / 2]);
                }
            }
            SW_EACH(k, side) {
                if (row + k < plane.rows) hn::StoreU(lines[k], d, out + (row + k) * pitch + column);
            }
        }
    }
}

/// For a plane of two contiguous columns.
template <typename T>
void packPairs(T* out, const Plane plane) {
    const hn::Full128<T> d;
    constexpr int64_t lanes = blockBytes / sizeof(T);
    const T* in = rowOf<T>(plane, 0);
    for (int64_t row = 0; row < plane.rows; row += lanes) {
        const auto left = hn::LoadU(d, in + row);
        const auto right = hn::LoadU(d, in + plane.columnStride + row);
        hn::StoreU(hn::InterleaveLower(d, left, right), d, out + 2 * row);
        hn::StoreU(hn::InterleaveUpper(d, left, right), d, out + 2 * row + lanes);
    }
}

/// False if no way of shuffling suits the plane.
template <typename T>
bool packByShuffling(T* out, int64_t pitch, const Plane& plane) {
    constexpr int64_t size = sizeof(T);
    if constexpr (size < 4) {
        // Runs of four bytes, such as pixels with their opacity, are words.
        if (plane.columnStride == 1 && plane.columns * size == 4 && pitch == plane.columns &&
            plane.rowStride * size % 4 == 0 && plane.rowStride * size > 4 &&
            (reinterpret_cast<uintptr_t>(out) | reinterpret_cast<uintptr_t>(plane.first)) % 4 == 0 &&
            packByShuffling(reinterpret_cast<uint32_t*>(out), plane.rows,
                            {plane.first, 1, plane.rows, 0, plane.rowStride * size / 4}))
            return true;
    }
    if (plane.columnStride == 1) {
        if (pitch != plane.columns || !areCloseRuns(plane.columns * size, plane.rowStride * size)) return false;
        packCloseRuns(out, rowOf<T>(plane, 0), plane.rows, plane.columns, plane.rowStride);
        return true;
    }
    if (plane.columns == 2 && plane.rowStride == 1 && pitch == 2) {
        packPairs(out, plane);
        return true;
    }
    if (plane.columnStride == 2 && plane.columns >= lanesOf<T>) {
        packEvery<2>(out, pitch, plane);
        return true;
    }
    if constexpr (size == 4) {
        if ((plane.columnStride == 3 || plane.columnStride == 4) && plane.rowStride != 1 &&
            plane.columns >= lanesOf<T>) {
            plane.columnStride == 3 ? packEvery<3>(out, pitch, plane) : packEvery<4>(out, pitch, plane);
            return true;
        }
    }
    if (plane.rowStride == 1 && 2 * std::min(plane.rows, plane.columns) * size >= blockBytes) {
        packTransposed(out, pitch, plane);
        return true;
    }
    if (!areCloseRuns(size, plane.columnStride * size)) return false;
    for (int64_t row = 0; row < plane.rows; ++row) {
        packCloseRuns(out + row * pitch, rowOf<T>(plane, row), plane.columns, 1, plane.columnStride);
    }
    return true;
}
#endif

template <typename T>
void pack(std::byte* bytes, int64_t pitch, const Plane& plane) {
    auto* out = reinterpret_cast<T*>(bytes);
    if (plane.columnStride == 0) {
        packRepeats(out, pitch, plane);
        return;
    }
#if HWY_TARGET != HWY_SCALAR
    if (packByShuffling(out, pitch, plane)) return;
#endif
    if (plane.columnStride == 1) {
        packRuns(out, pitch, plane);
    } else {
        packElements(out, pitch, plane);
    }
}

inline PackFunction packFor(int64_t elementSize) {
    switch (elementSize) {
        case 1: return pack<uint8_t>;
        case 2: return pack<uint16_t>;
        case 4: return pack<uint32_t>;
        default: return pack<uint64_t>;
    }
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
