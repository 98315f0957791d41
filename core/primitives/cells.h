#pragma once

#include "core/primitives/program.h"

// Which cells of its operands each primitive reads.
namespace sw::prim {

/// Some cells of a tensor, by flat index.
using CellSet = std::vector<bool>;

/// Whether what it reads depends on the values of its second operand.
bool isIndexed(const Primitive& primitive);

struct Read {
    int operand = 0;
    int64_t cell = 0;
};

/// What one cell of a value reads, in the order of its arithmetic: a Conv or MatMul gives the two factors of each
/// product in turn. Nothing for a cell of padding. `indices` is the second operand of one that `isIndexed`.
std::vector<Read> readsOf(const Program& program, ValueId value, int64_t cell, const Tensor* indices);

/// The same for many cells at once, as a set for each operand.
std::vector<CellSet> cellsReadBy(const Program& program, ValueId value, const CellSet& cells, const Tensor* indices);

}  // namespace sw::prim
