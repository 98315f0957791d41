#pragma once

#include "core/ops/lowering.h"

// The rounding rule "tflite": what TFLite's reference kernels give for 8-bit tensors, to the bit.
namespace sw::ops {

/// Whether a node in quantized form gives just that.
bool isExactAsTflite(std::string_view op, const NodeView& node);

/// Empty where the node is to be computed through floats. `op` is the operator on floats.
std::optional<Ref> lowerAsTflite(const Operator& op, const Lowering& node);

/// For `quantize`, of a tensor that is quantized already.
Ref requantizedAsTflite(const Lowering& node);

}  // namespace sw::ops
