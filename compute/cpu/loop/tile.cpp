#include "compute/cpu/loop/tile.h"

#include <algorithm>
#include <cstring>

namespace sw::cpu {

void TileShape::append(int axis, int64_t extent) {
    assert(axes.front() == noAxis);
    std::ranges::rotate(axes, axes.begin() + 1);
    std::ranges::rotate(extents, extents.begin() + 1);
    axes.back() = axis;
    extents.back() = extent;
}

int64_t TileShape::extentAlong(int axis) const {
    for (int k = 0; k < tileRank; ++k) {
        if (axes[k] == axis) return extents[k];
    }
    return 1;
}

TileDims TileShape::stridesOf(const plan::Affine& affine) const {
    TileDims strides{};
    for (int k = 0; k < tileRank; ++k) {
        if (extents[k] > 1) strides[k] = affine.strides[axes[k]];
    }
    return strides;
}

Transfer Transfer::merged() const {
    Transfer result;
    int at = tileRank - 1;
    result.extents[at] = extents[at];
    result.memoryStrides[at] = memoryStrides[at];
    result.registerStrides[at] = 1;
    for (int k = tileRank - 2; k >= 0; --k) {
        if (extents[k] == 1) continue;
        const int64_t inner = result.extents[at];
        const bool adjoins = registerStrides[k] == inner * result.registerStrides[at];
        if (adjoins && inner == 1) result.memoryStrides[at] = memoryStrides[k];
        if (!adjoins || memoryStrides[k] != inner * result.memoryStrides[at]) {
            --at;
            result.memoryStrides[at] = memoryStrides[k];
            result.registerStrides[at] = registerStrides[k];
        }
        result.extents[at] *= extents[k];
    }
    return result;
}

namespace {

template <typename Bits>
uint64_t repeatedBits(const std::byte* element) {
    Bits bits = 0;
    std::memcpy(&bits, element, sizeof(bits));
    return ~uint64_t{0} / static_cast<Bits>(~Bits{0}) * bits;
}

}  // namespace

uint64_t patternOf(const std::byte* element, int64_t elementSize) {
    switch (elementSize) {
        case 1: return repeatedBits<uint8_t>(element);
        case 2: return repeatedBits<uint16_t>(element);
        case 4: return repeatedBits<uint32_t>(element);
        default: return repeatedBits<uint64_t>(element);
    }
}

uint64_t patternOf(Number value, DType dtype) {
    return visitDType(dtype, [&]<typename T>(T) {
        const T element = value.castTo(dtype).as<T>();
        return patternOf(reinterpret_cast<const std::byte*>(&element), sizeof(T));
    });
}

}  // namespace sw::cpu
