#pragma once

#include "compute/plan/backend.h"

namespace sw::cpu {

/// Runs every plan, with the widest vectors that this processor has, on all cores.
std::unique_ptr<plan::Backend> makeBackend();

}  // namespace sw::cpu
