#pragma once

#include "core/graph/value.h"
#include "core/tensor/shape.h"

namespace sw::cli {

void printJson(const Fields& object);
/// To standard error: "note: ...".
void printRemark(std::string_view kind, std::string_view text);

/// dtype and shape, and scale and zero_point if it is quantized.
Fields toFields(const TensorType& type);

}  // namespace sw::cli
