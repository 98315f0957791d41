#pragma once

#include "core/graph/value.h"
#include "core/tensor/shape.h"

namespace sw::cli {

void printJson(const Fields& object);
/// JSON has no infinity, so that becomes "inf" or "-inf".
Value numberOrWord(double number);
/// To standard error: "note: ...".
void printRemark(std::string_view kind, std::string_view text);
/// From any thread. Inference and each run may find the same thing, which is printed once.
void printWarning(const std::string& text);

using Row = std::vector<std::string>;
/// Columns after the first `textColumns` are numbers, and align to the right.
void printTable(const std::vector<Row>& rows, size_t textColumns);

/// dtype and shape, and scale and zero_point if it is quantized.
Fields toFields(const TensorType& type);

}  // namespace sw::cli
