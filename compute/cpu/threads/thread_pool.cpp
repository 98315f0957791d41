#include "compute/cpu/threads/thread_pool.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

namespace sw::cpu {
namespace {

/// Spins at first, and then lets other threads have the core.
template <typename Condition>
void waitUntil(Condition holds) {
    constexpr int mostSpins = 2000;
    for (int spins = 0; !holds(); spins = std::min(spins + 1, mostSpins)) {
        if (spins == mostSpins) std::this_thread::yield();
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/// The first thread posts one job after another, and the others join each while it is open.
class alignas(64) JobBoard {
public:
    /// No thread may leave a job by an exception, as in any OpenMP region.
    void post(const std::function<void(int)>& work) noexcept {
        work_ = &work;
        state_.fetch_add(nextJob + isOpen, std::memory_order_release);
        work(0);
        state_.fetch_sub(isOpen, std::memory_order_relaxed);
        waitUntil([this] { return state_.load(std::memory_order_acquire) % isOpen == 0; });
    }

    void close() { state_.fetch_add(isOver, std::memory_order_release); }

    void serve(int thread) {
        for (uint64_t done = 0, state = 0;;) {
            waitUntil([&] {
                state = state_.load(std::memory_order_relaxed);
                return (state & isOver) != 0 || ((state & isOpen) != 0 && state / nextJob != done);
            });
            if ((state & isOver) != 0) return;
            if (!state_.compare_exchange_weak(state, state + 1, std::memory_order_acquire)) continue;
            (*work_)(thread);
            done = state / nextJob;
            state_.fetch_sub(1, std::memory_order_release);
        }
    }

private:
    // The lowest bits count the threads that have joined, and the highest the jobs.
    static constexpr uint64_t isOpen = 1 << 16;
    static constexpr uint64_t isOver = 1 << 17;
    static constexpr uint64_t nextJob = 1 << 18;

    std::atomic<uint64_t> state_ = 0;
    const std::function<void(int)>* work_ = nullptr;
};

thread_local JobBoard* standingBoard = nullptr;  // NOLINT(*-avoid-non-const-global-variables)
thread_local int64_t poolCalls = 0;              // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

int threadCount() {
    return omp_get_max_threads();
}

void limitThreads(int count) {
    omp_set_num_threads(count);
}

void runOnPool(const std::function<void(int)>& work) {
    ++poolCalls;
    if (standingBoard) return standingBoard->post(work);
#pragma omp parallel
    work(omp_get_thread_num());
}

void withPoolStandingBy(const std::function<void()>& body) {
    JobBoard board;
    std::exception_ptr failure;
#pragma omp parallel
    if (const int thread = omp_get_thread_num(); thread > 0) {
        board.serve(thread);
    } else {
        standingBoard = &board;
        try {
            body();
        } catch (...) {
            failure = std::current_exception();
        }
        standingBoard = nullptr;
        board.close();
    }
    if (failure) std::rethrow_exception(failure);
}

int64_t poolCallCount() {
    return poolCalls;
}

}  // namespace sw::cpu
