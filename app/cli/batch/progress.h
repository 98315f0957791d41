#pragma once

#include <array>
#include <chrono>
#include <mutex>

#include <atomic>
#include "core/graph/value.h"

namespace sw::cli {

/// Reports a batch's items as they end, from any thread: a line of JSON for each, and on a terminal a running count.
class Progress {
public:
    enum class Outcome : uint8_t { Done, Skipped, Failed };

    explicit Progress(size_t total);

    void report(const std::string& item, Outcome outcome, const Fields& details);
    /// The system's number for why the lines cannot be written, or 0.
    int logFailure() const { return logFailure_; }
    /// Prints the totals, and returns whether every item has its results.
    bool finish();

private:
    using Clock = std::chrono::steady_clock;

    size_t ended() const { return counts_[0] + counts_[1] + counts_[2]; }
    size_t count(Outcome outcome) const { return counts_[static_cast<size_t>(outcome)]; }
    void showCount();
    void clearCount() const;

    size_t total_;
    bool isOnTerminal_;
    std::atomic<int> logFailure_ = 0;
    std::mutex mutex_;
    std::array<size_t, 3> counts_{};
    Clock::time_point start_ = Clock::now();
    /// Skipped items take next to no time, so the estimate starts after the first of them.
    Clock::time_point workStart_ = start_;
};

}  // namespace sw::cli
