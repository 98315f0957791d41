#pragma once

#include "core/ops/checked_node.h"

// Weights as `constant` nodes, and back.
namespace sw {

/// As an entry of `values` writes it: the shortest number that reads back the same, or a word such as "inf".
Value elementValue(Number number, DType dtype);
Value::List elementValues(const Tensor& data);

/// A node without an id. A few elements are written out, and more are attached.
Node constantNode(const Tensor& data);

/// Of a sound `constant`.
Tensor constantData(const CheckedNode& node);

}  // namespace sw
