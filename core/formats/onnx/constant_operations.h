#pragma once

#include "core/formats/onnx/model.h"
#include "core/ops/constants.h"

// Initializers and Constant operations, as `constant` nodes.
namespace sw::onnx {

/// Whether a `constant` can hold it.
bool isOwnTensor(const StoredTensor& tensor);

/// Of a Constant operation; empty if it is text or sparse.
std::optional<StoredTensor> constantValue(const Operation& operation);
/// With its value in the attribute of this name, if that can hold it, and else in "value".
Operation constantOperation(const StoredTensor& value, const Value& attribute, int opset);

}  // namespace sw::onnx
