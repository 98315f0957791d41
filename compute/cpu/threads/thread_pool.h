#pragma once

#include <cstdint>
#include <functional>

namespace sw::cpu {

/// How many threads a run on the calling thread takes, and a way to lower that.
int threadCount();
void limitThreads(int count);

/// Calls `work` on this thread with 0, and on any of the pool's others with their numbers. A thread that comes late may
/// be left out, so the first must be able to do all of the work.
void runOnPool(const std::function<void(int thread)>& work);

/// While `body` runs, the pool's threads stand by for `runOnPool`, which then need not wake them.
void withPoolStandingBy(const std::function<void()>& body);

/// How often this thread has called `runOnPool`.
int64_t poolCallCount();

}  // namespace sw::cpu
