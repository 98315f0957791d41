#pragma once

#include "compute/plan/expression.h"

// From an expression to the loops that store it.
namespace sw::plan {

/// The axes from slowest to fastest in memory.
using AxisOrder = std::vector<int>;

/// Axes of size 1 have no place in memory, and keep theirs in the order.
AxisOrder orderByStrides(const Dims& dims, const Dims& strides);
AxisOrder channelsLastOrder(size_t rank);
/// The order in which the expression's operands lie, so that reading and writing both run straight through memory.
AxisOrder naturalOrder(const Expression& expression);
/// An order in which the expression can be stored and then have these dims, and which keeps its fastest axis fast.
AxisOrder orderForReshape(const Expression& expression, const Dims& newDims);
Dims denseStrides(const Dims& dims, const AxisOrder& order);

/// A kernel that stores the expression at `store`, with its axes in that order and merged where they can be.
LoopKernel makeLoops(Expression expression, Affine store);

/// Adds steps for partial results, until no loop kernel reduces more than `maxReduction` terms.
void splitLongReductions(Plan& plan);

}  // namespace sw::plan
