#pragma once

#include <string_view>

#include "core/tensor/axis_roles.h"
#include "core/tensor/tensor.h"

namespace sw {

/// Made-up data. It rests on integer hashes and the four basic operations alone, so every machine makes the same.
struct Fill {
    std::string_view pattern;
    int64_t seed = 0;
    /// What the pattern's 0 and 1 become. Without it: 0..255 for uint8, -128..127 for int8, 0..100 for other
    /// integers, else 0..1.
    std::optional<std::pair<double, double>> range;
    /// For a test card.
    AxisRoles roles;
};

std::vector<std::string_view> fillPatterns();

/// The same on every machine.
uint64_t seedOf(std::string_view text);

Tensor makeFill(const Fill& fill, DType dtype, const Dims& dims);

}  // namespace sw
