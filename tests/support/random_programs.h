#pragma once

#include "tests/support/programs.h"

namespace sw::test {

/// Chains of maps, casts, views, pads, windows and products, on tensors of a few thousand elements. Every backend must
/// give the reference's values exactly: sums are only of small whole numbers.
/// With `keepsEveryValue`, the same program has each link of the chain as a further output, so that none is fused.
ProgramCase randomProgram(unsigned seed, bool keepsEveryValue = false);

}  // namespace sw::test
