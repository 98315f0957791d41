#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sw {

bool equalIgnoringCase(std::string_view a, std::string_view b);

/// The candidate that the fewest slips of the fingers would turn into `typed`. There must be a candidate.
std::string_view nearestWord(std::string_view typed, const std::vector<std::string_view>& candidates);

/// Whether the two are close enough for one to have been meant as the other.
bool isLikelySlip(std::string_view typed, std::string_view meant);

/// `"a", "b" or "c"`.
std::string listWords(const std::vector<std::string_view>& words);

/// "1 input", "2 inputs".
std::string counted(int64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace sw
