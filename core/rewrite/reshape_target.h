#pragma once

#include "core/tensor/shape.h"

namespace sw {

/// The numbers with which a `reshape` makes one shape of another, whatever the names in them stand for. A named size
/// is copied by a 0 if it keeps its axis, and else found by the one -1. Empty if no numbers say it.
inline std::optional<Dims> reshapeTargetFor(const Shape& from, const Shape& to) {
    Dims target;
    int openCount = 0;
    for (size_t axis = 0; axis < to.size(); ++axis) {
        if (to[axis] == 0) return std::nullopt;
        const bool isCopied = axis < from.size() && knownEqual(from[axis], to[axis]);
        target.push_back(to[axis].isNumber() ? to[axis].number() : isCopied ? 0 : -1);
        openCount += target.back() == -1 ? 1 : 0;
    }
    return openCount <= 1 ? std::optional(target) : std::nullopt;
}

}  // namespace sw
