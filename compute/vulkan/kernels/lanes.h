#pragma once

#include "compute/plan/plan.h"

namespace sw::vulkan {

/// How many neighbouring elements one access can load or store: a quad.
inline constexpr int quadSize = 4;

/// A position for one lane: a constant added to a base, which is only known as the shader runs.
struct LanePosition {
    /// Lanes with the same number have the same base.
    int base = 0;
    int64_t constant = 0;

    auto operator<=>(const LanePosition&) const = default;
};

/// An address or a guard's position, for each lane. A base is the part that depends on the indices of that patch.
struct LanePositions {
    std::vector<LanePosition> byLane;
    /// Whether every base is a multiple of `quadSize`.
    bool areAligned = true;
};

/// The elements that one invocation computes side by side: one patch of the result, or several that follow each other
/// in row-major order. Lanes are numbered patch by patch, and row-major within one.
///
/// Functions take the `dims` of a program, which for a reduction's term go on with the reduction's.
struct Lanes {
    /// Of a patch along each axis, and 1 where none is given. Along a reduction's axis it is 1, or all if that loop is
    /// unrolled. Where it does not divide the axis, the last patch overlaps the one before.
    Dims extents;
    /// 1 or `quadSize`.
    int patches = 1;
    /// How many axes the result has, along which each patch has indices of its own.
    size_t rank = 0;

    int64_t extentAlong(size_t axis) const { return axis < extents.size() ? extents[axis] : 1; }
    /// Whether a patch covers the axis, which then needs no index.
    bool cover(const Dims& dims, size_t axis) const { return extentAlong(axis) > 1 && extents[axis] == dims[axis]; }
    int count(const Dims& dims) const;
    Dims patchCounts(const Dims& dims) const;
    /// The variable that holds a patch's first index.
    std::string indexAlong(size_t axis, int patch) const;

    /// The affine's value at each lane of the patch that starts at index 0.
    Dims inFirstPatch(const plan::Affine& affine, const Dims& dims) const;
    LanePositions positionsOf(const plan::Affine& affine, const Dims& dims) const;
};

/// The loads or stores that reach every lane's element, in the order of their addresses.
struct Accesses {
    struct Access {
        LanePosition start;
        /// Else it is one element. Only a quad of bytes may be unaligned.
        bool isQuad = false;
    };

    std::vector<Access> accesses;
    /// Which of them holds each lane's element.
    std::vector<size_t> byLane;
};

Accesses accessesFor(const LanePositions& addresses, DType dtype);

/// Whether the lanes fill aligned quads and nothing else, so that they can be stored as such.
bool areWholeQuads(const LanePositions& addresses, DType dtype);

}  // namespace sw::vulkan
