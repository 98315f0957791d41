#pragma once

#include <atomic>
#include <functional>
#include <span>

#include "compute/cpu/threads/task.h"

namespace sw::cpu {

/// One thread's view of a task's numbered units of work. Each thread has a range of its own, so that it reads
/// straight through memory and finds there what it wrote in the task before. One that is done helps the others.
class Chunks {
public:
    struct alignas(64) Range {
        std::atomic<int64_t> next;
        int64_t end;
    };

    Chunks(std::span<Range> ranges, int thread, int64_t grain, const std::stop_token& stop)
        : ranges_(ranges), thread_(thread), grain_(grain), stop_(&stop) {}

    /// Sets `first` and `end` to the next units. False when none are left, or the run is to stop.
    bool take();

    int64_t first = 0;
    int64_t end = 0;

private:
    std::span<Range> ranges_;
    size_t thread_;
    size_t exhausted_ = 0;
    int64_t grain_;
    const std::stop_token* stop_;
};

/// How a task's units are spread over the threads.
class ParallelFor {
public:
    ParallelFor() = default;
    /// `workPerUnit` counts scalar instruction results, as a measure of time.
    ParallelFor(int64_t units, int64_t workPerUnit);

    /// How many threads this much work repays.
    static int threadsFor(double work);

    int size() const { return threads_; }
    /// Each thread's frame has `scratchBytes` of its own.
    template <typename Work>
    void run(const Frame& frame, int64_t scratchBytes, const std::stop_token& stop, const Work& work) const {
        if (threads_ > 1) return runOnThreads(frame, scratchBytes, stop, std::cref(work));
        Chunks::Range all{0, units_};
        Chunks chunks({&all, 1}, 0, grain_, stop);
        work(frame, chunks);
    }

private:
    void runOnThreads(const Frame& frame, int64_t scratchBytes, const std::stop_token& stop,
                      const std::function<void(const Frame&, Chunks&)>& work) const;
    int64_t units_ = 0;
    int threads_ = 1;
    int64_t grain_ = 1;
};

}  // namespace sw::cpu
