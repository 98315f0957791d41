#include "compute/cpu/team.h"

#include <omp.h>

#include <algorithm>
#include <vector>

namespace sw::cpu {
namespace {

/// Less than this takes about as long as waking another thread.
constexpr double workPerThread = 1 << 15;
/// Threads look for a request to stop between shares of at most this much work.
constexpr int64_t largestShare = 1 << 20;
/// So that a thread which is held up leaves its work to the others.
constexpr int64_t sharesPerThread = 8;

}  // namespace

bool Shares::take() {
    for (; exhausted_ < stretches_.size() && !stop_->stop_requested(); ++exhausted_) {
        Stretch& stretch = stretches_[(thread_ + exhausted_) % stretches_.size()];
        first = stretch.next.fetch_add(grain_, std::memory_order_relaxed);
        end = std::min(first + grain_, stretch.end);
        if (first < end) return true;
    }
    return false;
}

Team::Team(int64_t units, int64_t workPerUnit)
    : units_(units),
      threads_(std::min<int64_t>(units, threadsFor(static_cast<double>(units) * static_cast<double>(workPerUnit)))) {
    const int64_t even = units / (threads_ > 1 ? threads_ * sharesPerThread : 1);
    grain_ = std::max<int64_t>(1, std::min(even, largestShare / std::max<int64_t>(workPerUnit, 1)));
}

int Team::threadsFor(double work) {
    return static_cast<int>(std::clamp<double>(work / workPerThread, 1, omp_get_max_threads()));
}

void Team::run(const Frame& frame, int64_t scratchBytes, const std::stop_token& stop,
               const std::function<void(const Frame&, Shares&)>& work) const {
    std::vector<Shares::Stretch> stretches(threads_);
    for (int thread = 0; thread < threads_; ++thread) {
        stretches[thread].next = units_ * thread / threads_;
        stretches[thread].end = units_ * (thread + 1) / threads_;
    }
    const auto runAs = [&](int thread) {
        Shares shares(stretches, thread, grain_, stop);
        work({frame.buffers, frame.scratchAt(thread * scratchBytes)}, shares);
    };
    if (threads_ == 1) {
        runAs(0);
        return;
    }
    // The whole team starts, since OpenMP ends the threads that a smaller one leaves out.
#pragma omp parallel
    if (const int thread = omp_get_thread_num(); thread < threads_) runAs(thread);
}

}  // namespace sw::cpu
