#pragma once

#include "core/primitives/builder.h"

namespace sw::plan {

/// A value as the fewer elements that its views repeat, as those of scales and zero points do.
struct Repeats {
    /// It looks through so many views.
    explicit Repeats(prim::Ref value, int depth = 16);

    prim::Ref distinct;
    /// By axis, how many positions in a row each of those serves.
    Dims lengths;

    bool isUniformAlong(int axis) const { return distinct.dims()[axis] == 1; }
};

}  // namespace sw::plan
