#pragma once

#include "core/ops/lowering.h"

// Positions as values, for the lowerings that pick and place elements. They are int32 unless said otherwise.
namespace sw::ops {

/// 0, 1, 2, ... along one axis of a tensor of these dims, shaped to broadcast against it.
Ref positionsAlong(prim::Builder& builder, const Dims& dims, int axis);

/// Indices into an axis of a tensor, with negative ones counted from its end. The run fails on one out of range.
Ref checkedIndices(Ref given, const Dims& dims, int axis);

/// For each of `indices`, which has the tensor's rank: the flat position of the cell that has that index along the
/// axis, and the index's own position along the others. An axis on which the tensor has size 1 is broadcast.
Ref flatPositions(const Dims& dims, int axis, Ref indices);

/// The cells at those positions.
Ref gatherAlong(Ref data, int axis, Ref indices);

/// The rows of a matrix that `rows` names, in the shape of `rows` with the row as a last axis.
Ref gatherRows(Ref matrix, Ref rows);

/// Lengths of sequences. The run fails on one that is negative or past `most`.
Ref checkedLengths(Ref given, int64_t most);

/// With the first positions of an axis in reverse order, as many as `lengths`, which broadcast against the data.
Ref reversedWithin(Ref data, int axis, Ref lengths);

/// The flat positions of the true cells, in order. How many there are is read from the run.
Ref positionsOfTrue(Ref mask);

}  // namespace sw::ops
