#pragma once

#include "compute/cpu/threads/thread_pool.h"
#include "compute/plan/backend.h"

namespace sw::cpu {

/// Runs every plan, with the widest vectors that this processor has, on all cores.
std::unique_ptr<plan::Backend> makeBackend();

/// The operations in a second of all threads in a product's inner loop, with its operands in the nearest cache. A
/// multiply-add counts as two. It is measured in about 20 ms.
double peakProductSpeed(bool onBytes);

/// The vector instructions that this processor runs, widest first: "AVX2_VNNI", "AVX2", "SSE4", "SCALAR".
std::vector<std::string> vectorTargets();
/// With loop kernels held to one of `vectorTargets()`. Throws Error for any other.
std::unique_ptr<plan::Backend> makeBackend(std::string_view vectorTarget);

}  // namespace sw::cpu
