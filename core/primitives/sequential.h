#pragma once

#include <span>
#include <stop_token>

#include "core/primitives/program.h"

namespace sw::prim {

/// How many parts of the work can be done apart, by different threads.
int64_t independentRows(const Sequential& primitive, const Dims& result);

/// Does some of those parts. Once asked to stop, it may leave them unfinished.
void runSequential(const Sequential& primitive, std::span<const Tensor> operands, Tensor& result, int64_t firstRow,
                   int64_t endRow, const std::stop_token& stop = {});

}  // namespace sw::prim
