#pragma once

#include "core/formats/onnx/node_import.h"

namespace sw::onnx {

/// Ports of the block of an operator that gives a stored result.
inline constexpr const char* resultScalePort = "result scale";
inline constexpr const char* resultZeroPointPort = "result zero point";

/// A quantized operand of a block. Its zero point may be unwired.
struct QuantizedWires {
    Wire values;
    Wire scale;
    Wire zeroPoint;
};

/// The real value of the matrix product of two 8-bit operands, from its exact sums.
Wire scaledProduct(Composition& parts, const QuantizedWires& a, const QuantizedWires& b);

}  // namespace sw::onnx
