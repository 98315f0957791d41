#include "app/cli/batch/progress.h"

#include <fmt/core.h>

#include <cmath>

#include "core/system/system.h"

#include "app/cli/printing.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

std::string describeSeconds(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole < 60) return fmt::format("{} s", whole);
    return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                        : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

Progress::Progress(size_t total) : total_(total), isOnTerminal_(os::isErrorOutputOnTerminal()) {
    showCount();
}

void Progress::report(const std::string& item, Outcome outcome, const Fields& details) {
    constexpr std::array names{"done", "skipped", "failed"};
    Fields line{{"item", item}, {"status", names[static_cast<size_t>(outcome)]}};
    for (const auto& [key, value] : details) line.append(key, value);

    const std::scoped_lock lock(mutex_);
    ++counts_[static_cast<size_t>(outcome)];
    if (ended() == count(Outcome::Skipped)) workStart_ = Clock::now();
    clearCount();
    if (outcome == Outcome::Failed)
        printRemark("error", fmt::format("item {}: {}", quote(item), details["error"].text()));
    try {
        printJson(line);
        if (std::fflush(stdout) != 0) logFailure_ = errno;
    } catch (const std::system_error& failure) {
        logFailure_ = failure.code().value();
    }
    showCount();
}

bool Progress::finish() {
    clearCount();
    fmt::print(stderr, "{} in {}: {} done, {} skipped, {} failed{}\n", counted(static_cast<int64_t>(total_), "item"),
               describeSeconds(std::chrono::duration<double>(Clock::now() - start_).count()), count(Outcome::Done),
               count(Outcome::Skipped), count(Outcome::Failed),
               ended() < total_ ? fmt::format(", {} not tried", total_ - ended()) : "");
    return count(Outcome::Done) + count(Outcome::Skipped) == total_;
}

void Progress::showCount() {
    if (!isOnTerminal_) return;
    std::string text = fmt::format("{} of {}", ended(), total_);
    if (count(Outcome::Failed) > 0) text += fmt::format(", {} failed", count(Outcome::Failed));
    if (const auto worked = static_cast<double>(ended() - count(Outcome::Skipped)); worked > 0) {
        const double each = std::chrono::duration<double>(Clock::now() - workStart_).count() / worked;
        text += fmt::format(", {:.1f} a second, about {} left", 1 / each,
                            describeSeconds(each * static_cast<double>(total_ - ended())));
    }
    fmt::print(stderr, "{}", text);
}

void Progress::clearCount() const {
    if (isOnTerminal_) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace sw::cli
