#pragma once

#include "compute/cpu/jit/jit_code.h"

namespace sw::cpu {

/// Adds steps that ask for what later turns of the loop will be the first to read from main memory.
void addLookahead(JitCode& code, const Dims& dims);

}  // namespace sw::cpu
