#include "compute/vulkan/kernels/lanes.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/plan/rounding.h"

namespace sw::vulkan {
namespace {

/// How an affine moves from each of an invocation's patches to the next.
struct EvenStep {
    int64_t size = 0;
    /// The patches have the same indices along earlier axes.
    size_t firstAxis = 0;
};

std::optional<EvenStep> stepBetweenPatches(const Lanes& lanes, const plan::Affine& affine, const Dims& dims) {
    const Dims counts = lanes.patchCounts(dims);
    EvenStep step{0, lanes.rank};
    for (int64_t passed = 1; step.firstAxis > 0 && passed % lanes.patches != 0;) {
        const size_t axis = --step.firstAxis;
        if (counts[axis] == 1) continue;
        const int64_t stride = affine.strides[axis] * lanes.extentAlong(axis);
        if (passed == 1) step.size = stride;
        if (stride != step.size * passed || dims[axis] % lanes.extentAlong(axis) != 0) return std::nullopt;
        passed *= counts[axis];
    }
    return step;
}

}  // namespace

int Lanes::count(const Dims& dims) const {
    int64_t lanes = patches;
    for (size_t axis = 0; axis < dims.size(); ++axis) lanes *= extentAlong(axis);
    return static_cast<int>(lanes);
}

Dims Lanes::patchCounts(const Dims& dims) const {
    Dims counts;
    for (size_t axis = 0; axis < dims.size(); ++axis) counts.push_back(divideUp(dims[axis], extentAlong(axis)));
    return counts;
}

std::string Lanes::indexAlong(size_t axis, int patch) const {
    return axis < rank && patch > 0 ? fmt::format("i{}_{}", axis, patch) : fmt::format("i{}", axis);
}

Dims Lanes::inFirstPatch(const plan::Affine& affine, const Dims& dims) const {
    Dims values{affine.offset};
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        Dims spread;
        for (const int64_t value : values)
            for (int64_t k = 0; k < extentAlong(axis); ++k) spread.push_back(value + k * affine.strides[axis]);
        values = std::move(spread);
    }
    return values;
}

LanePositions Lanes::positionsOf(const plan::Affine& affine, const Dims& dims) const {
    const std::optional<EvenStep> step = stepBetweenPatches(*this, affine, dims);
    LanePositions positions;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        // The first patch's number is a multiple of four, and so is that many steps.
        if (step && axis >= step->firstAxis && axis < rank) continue;
        const int64_t indexUnit = dims[axis] % extentAlong(axis) == 0 ? extentAlong(axis) : 1;
        positions.areAligned &= cover(dims, axis) || affine.strides[axis] * indexUnit % quadSize == 0;
    }
    const Dims constants = inFirstPatch(affine, dims);
    for (int patch = 0; patch < patches; ++patch)
        for (const int64_t constant : constants)
            positions.byLane.push_back(step ? LanePosition{0, constant + patch * step->size}
                                            : LanePosition{patch, constant});
    return positions;
}

Accesses accessesFor(const LanePositions& addresses, DType dtype) {
    std::vector<LanePosition> wanted = addresses.byLane;
    std::ranges::sort(wanted);
    const bool hasQuads = addresses.areAligned ? byteSize(dtype) <= 4 : byteSize(dtype) == 1;
    Accesses result;
    for (auto next = wanted.begin(); next != wanted.end();) {
        const LanePosition first = *next;
        const int64_t start = addresses.areAligned ? first.constant & -int64_t{quadSize} : first.constant;
        next = std::lower_bound(next, wanted.end(),
                                LanePosition{first.base, hasQuads ? start + quadSize : first.constant + 1});
        const bool isQuad = *std::prev(next) != first;
        result.accesses.push_back({{first.base, isQuad ? start : first.constant}, isQuad});
    }
    for (const LanePosition& address : addresses.byLane) {
        const auto after = std::ranges::upper_bound(result.accesses, address, {}, &Accesses::Access::start);
        result.byLane.push_back(after - result.accesses.begin() - 1);
    }
    return result;
}

bool areWholeQuads(const LanePositions& addresses, DType dtype) {
    return addresses.areAligned && accessesFor(addresses, dtype).accesses.size() * quadSize == addresses.byLane.size();
}

}  // namespace sw::vulkan
