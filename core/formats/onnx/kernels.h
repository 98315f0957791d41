#pragma once

#include <optional>
#include <string_view>

#include "core/tensor/dtype.h"

namespace sw::onnx {

/// The type in which to run an operator on data of `dtype`: that one, or one that holds all its values. It is both
/// allowed by ONNX and implemented by ONNX Runtime's CPU provider. Throws NeedsOpset, or Error if no opset has one.
std::optional<DType> workingType(std::string_view type, std::optional<DType> dtype, int opset);

/// The opset that brought a type.
constexpr int firstOpsetWith(DType dtype) {
    if (traitsOf(dtype).bits == 4) return 21;
    return isFloat(dtype) && byteSize(dtype) == 1 ? 19 : dtype == DType::BFloat16 ? 13 : 1;
}

}  // namespace sw::onnx
