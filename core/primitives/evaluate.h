#pragma once

#include "core/primitives/program.h"

namespace sw::prim {

/// The meaning of each primitive but Input, in plain loops that sum in double.
/// The reference backend and constant folding both rest on it.
Tensor evaluate(const Definition& definition, const std::vector<Tensor>& operands);

/// By value: whether `roots` need it.
std::vector<bool> neededBy(const Program& program, const std::vector<ValueId>& roots);

}  // namespace sw::prim
