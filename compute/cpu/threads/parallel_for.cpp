#include "compute/cpu/threads/parallel_for.h"

#include <algorithm>
#include <array>
#include <vector>

#include "compute/cpu/threads/thread_pool.h"

namespace sw::cpu {
namespace {

/// Less than this takes about as long as waking another thread.
constexpr double workPerThread = 1 << 15;
/// Threads look for a request to stop between chunks of at most this much work.
constexpr int64_t largestChunk = 1 << 20;
/// So that a thread which is held up leaves its work to the others.
constexpr int64_t chunksPerThread = 8;

}  // namespace

bool Chunks::take() {
    for (; exhausted_ < ranges_.size() && !stop_->stop_requested(); ++exhausted_) {
        Range& range = ranges_[(thread_ + exhausted_) % ranges_.size()];
        // Looking first spares the owner's cache line a write.
        if (range.next.load(std::memory_order_relaxed) >= range.end) continue;
        first = range.next.fetch_add(grain_, std::memory_order_relaxed);
        end = std::min(first + grain_, range.end);
        if (first < end) return true;
    }
    return false;
}

ParallelFor::ParallelFor(int64_t units, int64_t workPerUnit)
    : units_(units),
      threads_(std::min<int64_t>(units, threadsFor(static_cast<double>(units) * static_cast<double>(workPerUnit)))) {
    const int64_t even = units / (threads_ > 1 ? threads_ * chunksPerThread : 1);
    grain_ = std::max<int64_t>(1, std::min(even, largestChunk / std::max<int64_t>(workPerUnit, 1)));
}

int ParallelFor::threadsFor(double work) {
    return static_cast<int>(std::clamp<double>(work / workPerThread, 1, threadCount()));
}

void ParallelFor::runOnThreads(const Frame& frame, int64_t scratchBytes, const std::stop_token& stop,
                               const std::function<void(const Frame&, Chunks&)>& work) const {
    constexpr int usualThreads = 16;
    std::array<Chunks::Range, usualThreads> few;  // NOLINT(*-member-init)
    std::vector<Chunks::Range> many(threads_ > usualThreads ? threads_ : 0);
    const std::span ranges(many.empty() ? few.data() : many.data(), threads_);
    for (int thread = 0; thread < threads_; ++thread) {
        ranges[thread].next.store(units_ * thread / threads_, std::memory_order_relaxed);
        ranges[thread].end = units_ * (thread + 1) / threads_;
    }
    // The whole thread pool starts, since OpenMP ends the threads that a smaller one leaves out.
    const auto runAs = [&](int thread) {
        if (thread >= threads_) return;
        Chunks chunks(ranges, thread, grain_, stop);
        work({frame.buffers, frame.scratchAt(thread * scratchBytes)}, chunks);
    };
    runOnPool(std::cref(runAs));
}

}  // namespace sw::cpu
