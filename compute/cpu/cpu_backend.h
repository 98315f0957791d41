#pragma once

#include "compute/plan/backend.h"

namespace sw::cpu {

/// Runs every plan, with the widest vectors that this processor has, on all cores.
std::unique_ptr<plan::Backend> makeBackend();

/// How many threads a run on the calling thread takes, and a way to lower that.
int threadCount();
void limitThreads(int count);

/// The vector instructions that this processor runs, widest first: "AVX2", "SSE4", "SCALAR".
std::vector<std::string> vectorTargets();
/// With loop kernels held to one of `vectorTargets()`. Throws Error for any other.
std::unique_ptr<plan::Backend> makeBackend(std::string_view vectorTarget);

}  // namespace sw::cpu
