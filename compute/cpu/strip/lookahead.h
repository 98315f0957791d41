#pragma once

#include "compute/cpu/strip/strip_code.h"

namespace sw::cpu {

/// Adds steps that ask for what later strips will be the first to read from main memory.
void addLookahead(StripCode& code, const Dims& dims);

}  // namespace sw::cpu
