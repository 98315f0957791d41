#pragma once

#include "core/ops/attributes.h"
#include "core/tensor/tensor.h"

// What the attributes of a sound `input` or `constant` say.
namespace sw {

/// Without a shape if the input takes any rank.
TensorType declaredType(const Attributes& attrs);
inline bool takesAnyRank(const Attributes& attrs) {
    return attrs.is("shape", "any");
}

/// Its `values` or its `fill`, in these dims; empty if it has neither.
std::optional<Tensor> writtenData(const Attributes& attrs, const Dims& dims);

}  // namespace sw
