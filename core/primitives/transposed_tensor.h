#pragma once

#include "core/primitives/builder.h"

namespace sw::prim {

/// Computed at once, in plain loops.
inline Tensor transposed(const Tensor& data, const std::vector<int>& order) {
    if (order == allAxes(data.rank())) return data;
    Builder builder;
    return builder.valueOf(builder.constant(data).transpose(order)).withQuantization(data.quantization());
}

}  // namespace sw::prim
