#pragma once

#include "core/ops/lowering.h"
#include "core/ops/rule.h"

// The one model of quantization: a stored q stands for (q - zero point) * scale. There is one scale and zero point
// for the whole tensor, or one for each position along an axis, or one for each block of positions along it.
namespace sw::ops {

constexpr bool isQuantizable(DType dtype) {
    return isInteger(dtype) ? traitsOf(dtype).bits <= 16 : isFloat(dtype) && traitsOf(dtype).bits == 8;
}

/// How scales or zero points are laid over a tensor. One value serves all of it, whatever this says.
struct Granularity {
    /// It may count from the end.
    int64_t axis = 0;
    /// 0 for a vector along the axis. Otherwise they have the tensor's shape, but for one entry a block on that axis.
    int64_t block = 0;
};

/// Fails unless the scales or zero points at `port` fit the tensor at `dataPort`.
void requireFittingGrid(const Rule& rule, int dataPort, int port, const Granularity& granularity);

/// Scales or zero points, shaped to broadcast against the tensor.
Ref spreadOver(Ref parameter, const Dims& data, const Granularity& granularity);

/// These take parameters that broadcast. `zeroPoint` has the widened stored type, and `scale` the real type.
Ref quantized(Ref real, Ref scale, Ref zeroPoint, DType stored, ScalarOp rounding = ScalarOp::RoundEven);
Ref dequantized(Ref stored, Ref scale, Ref zeroPoint);

/// `rounding_rule`, which says whose arithmetic a quantized result follows.
AttributeSpec roundingRuleAttribute(std::string_view help);
inline bool roundsAsTflite(const Attributes& attrs) {
    return attrs.is("rounding_rule", "tflite");
}
inline ScalarOp roundingOf(const Attributes& attrs) {
    return roundsAsTflite(attrs) ? ScalarOp::RoundAway : ScalarOp::RoundEven;
}

// Products of 8-bit data and weights, which sum exactly into int32.

std::vector<AttributeSpec> productZeroPoints(std::string_view weightsHelp);
/// Whether the node has a zero point, which is what says that it is such a product.
bool sumsBytes(const Attributes& attrs);
/// Of ports 0 and 1.
void requireBytes(const Rule& rule);
/// A zero point, written or wired, as int32.
Ref zeroPointOf(const Lowering& node, std::string_view name);

}  // namespace sw::ops
