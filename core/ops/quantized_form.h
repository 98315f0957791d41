#pragma once

#include "core/ops/checked_node.h"
#include "core/ops/node_view.h"

// With a `rounding_rule`, an operator on floats takes quantized tensors too. It then means: dequantize the inputs,
// apply the operator, and quantize the result. The rule says how exactly that rounds.
namespace sw {

/// With the attributes for that, if it is one of the operators that quantized models use.
Operator withQuantizedForm(Operator op);

bool isInQuantizedForm(const CheckedNode& node);

/// What one input of such a node stands for.
enum class Stored {
    AsItIs,
    Quantized,
    Weights,  ///< Plain integers, times `weight_scales`.
    Bias,     ///< Plain integers, in steps of the data's scale times the weights'.
};
Stored storageOf(const NodeView& node, int port);

/// The axis of a product's weights along which `weight_scales` run.
int filterAxisOf(const NodeView& node);

}  // namespace sw
