// Writes that touch nothing beyond their own bytes.
#if defined(SHAPEWIRE_WRITE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWIRE_WRITE_INL_H
#undef SHAPEWIRE_WRITE_INL_H
#else
#define SHAPEWIRE_WRITE_INL_H
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "compute/cpu/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

/// For rows of at least `Piece` bytes. Both sizes are whole elements, so the last piece may overlap the one before.
template <int64_t Piece>
HWY_INLINE void fillInPieces(std::byte* out, uint64_t pattern, int64_t bytes, int64_t rows, int64_t pitch) {
    for (int64_t row = 0; row < rows; ++row, out += pitch) {
        for (int64_t i = 0; i < bytes - Piece; i += Piece) std::memcpy(out + i, &pattern, Piece);
        std::memcpy(out + bytes - Piece, &pattern, Piece);
    }
}

inline void fillRows(std::byte* out, uint64_t pattern, int64_t bytes, int64_t rows, int64_t pitch) {
#if HWY_TARGET != HWY_SCALAR
    if (constexpr int64_t piece = lanesOf<uint8_t>; bytes >= piece) {
        const auto vector = hn::BitCast(Tag<uint8_t>(), splat(pattern));
        for (int64_t row = 0; row < rows; ++row) {
            auto* start = reinterpret_cast<uint8_t*>(out + row * pitch);
            for (int64_t i = 0; i < bytes - piece; i += piece) store(vector, start + i);
            store(vector, start + bytes - piece);
        }
        return;
    }
#endif
    if (bytes >= 8) {
        fillInPieces<8>(out, pattern, bytes, rows, pitch);
    } else if (bytes >= 4) {
        fillInPieces<4>(out, pattern, bytes, rows, pitch);
    } else if (bytes >= 2) {
        fillInPieces<2>(out, pattern, bytes, rows, pitch);
    } else if (bytes == 1) {
        fillInPieces<1>(out, pattern, bytes, rows, pitch);
    }
}

/// For rows of one to two pieces.
template <int64_t Piece>
HWY_INLINE void spreadInPieces(std::byte* out, const std::byte* in, int64_t bytes, int64_t rows, int64_t pitch) {
    for (int64_t row = 0; row < rows; ++row, out += pitch, in += bytes) {
        std::memcpy(out, in, Piece);
        std::memcpy(out + bytes - Piece, in + bytes - Piece, Piece);
    }
}

/// A call to memcpy would cost more than a short row.
template <int64_t Piece = 1>
void spreadRows(std::byte* out, const std::byte* in, int64_t bytes, int64_t rows, int64_t pitch) {
    if (bytes <= 2 * Piece) {
        spreadInPieces<Piece>(out, in, bytes, rows, pitch);
    } else if constexpr (Piece < vectorBytes) {
        spreadRows<2 * Piece>(out, in, bytes, rows, pitch);
    } else {
        for (int64_t row = 0; row < rows; ++row) std::memcpy(out + row * pitch, in + row * bytes, bytes);
    }
}

inline void stream(std::byte* out, const std::byte* in, int64_t bytes) {
    int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    // Only whole cache lines: a part of one would go to memory on its own.
    i = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(out) % vectorBytes);
    if (i > 0) std::memcpy(out, in, i);
    for (; i + vectorBytes <= bytes; i += vectorBytes) {
#pragma GCC unroll 4
        for (int64_t k = 0; k < vectorBytes; k += lanesOf<uint8_t>) {
            const auto vector = load(reinterpret_cast<const uint8_t*>(in + i + k));
            hn::Stream(vector, Tag<uint8_t>(), reinterpret_cast<uint8_t*>(out + i + k));
        }
    }
#endif
    if (i < bytes) std::memcpy(out + i, in + i, bytes - i);
}

inline void finishStreaming() {
    hwy::FlushStream();
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
