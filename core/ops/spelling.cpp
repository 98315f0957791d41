#include "core/ops/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/graph/value.h"

namespace sw {
namespace {

bool sameLetter(char a, char b) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return lower(a) == lower(b);
}

size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + (sameLetter(letter, b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

bool equalIgnoringCase(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, sameLetter);
}

std::string_view nearestWord(std::string_view typed, const std::vector<std::string_view>& candidates) {
    // Letters at the end count for little, so that "kernel_size" finds "kernel" and "pad" finds "padding".
    return std::ranges::min(candidates, {}, [&](std::string_view candidate) {
        const size_t common = std::min(typed.size(), candidate.size());
        const bool sharesStem = common >= 3 && equalIgnoringCase(typed.substr(0, common), candidate.substr(0, common));
        return editDistance(typed, candidate) * (sharesStem ? 1 : 4);
    });
}

std::string listWords(const std::vector<std::string_view>& words) {
    std::string text;
    for (size_t k = 0; k < words.size(); ++k) {
        text += (k == 0 ? "" : k + 1 == words.size() ? " or " : ", ") + quote(words[k]);
    }
    return text;
}

std::string counted(int64_t count, std::string_view singular, std::string_view plural) {
    if (count == 1) return fmt::format("1 {}", singular);
    return plural.empty() ? fmt::format("{} {}s", count, singular) : fmt::format("{} {}", count, plural);
}

}  // namespace sw
