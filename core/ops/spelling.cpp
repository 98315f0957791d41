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

/// Insertions, deletions, replacements and swaps of neighbours count one each.
size_t editDistance(std::string_view a, std::string_view b) {
    constexpr size_t longestCompared = 200;
    a = a.substr(0, longestCompared);
    b = b.substr(0, longestCompared);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<size_t> above = row;
    std::vector<size_t> twoAbove = row;
    for (size_t i = 0; i < a.size(); ++i) {
        twoAbove.swap(above);
        above.swap(row);
        row[0] = i + 1;
        for (size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({above[j] + (sameLetter(a[i], b[j]) ? 0 : 1), above[j + 1] + 1, row[j] + 1});
            if (i > 0 && j > 0 && sameLetter(a[i], b[j - 1]) && sameLetter(a[i - 1], b[j]))
                row[j + 1] = std::min(row[j + 1], twoAbove[j - 1] + 1);
        }
    }
    return row.back();
}

/// As "kernel_size" does with "kernel", and "pad" with "padding".
bool shareStem(std::string_view a, std::string_view b) {
    const size_t common = std::min(a.size(), b.size());
    return common >= 3 && equalIgnoringCase(a.substr(0, common), b.substr(0, common));
}

}  // namespace

bool equalIgnoringCase(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, sameLetter);
}

std::string_view nearestWord(std::string_view typed, const std::vector<std::string_view>& candidates) {
    return std::ranges::min(candidates, {}, [&](std::string_view candidate) {
        return editDistance(typed, candidate) * (shareStem(typed, candidate) ? 1 : 4);
    });
}

bool isLikelySlip(std::string_view typed, std::string_view meant) {
    return shareStem(typed, meant) || editDistance(typed, meant) <= (meant.size() + 3) / 4;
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
