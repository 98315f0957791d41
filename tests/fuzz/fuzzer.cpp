// libFuzzer's entry points for the reader that FUZZED_READER names.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/fuzz/readers.h"

namespace {

/// Where each number, or each quoted word, starts and how long it is.
std::vector<std::pair<size_t, size_t>> tokensOf(const std::string& text, bool numbers) {
    std::vector<std::pair<size_t, size_t>> tokens;
    const char* starts = numbers ? "-0123456789" : "\"";
    for (size_t at = text.find_first_of(starts); at < text.size();) {
        const size_t end = numbers ? text.find_first_not_of("-+.e0123456789", at) : text.find('"', at + 1);
        if (end == std::string::npos) break;
        if (!numbers || at == 0 || std::string_view(":[,( ").find(text[at - 1]) != std::string_view::npos)
            tokens.emplace_back(at, end - at + (numbers ? 0 : 1));
        at = text.find_first_of(starts, end + 1);
    }
    return tokens;
}

/// Changed bytes seldom leave text that parses, so this changes whole tokens: a number to an awkward one, a word to
/// another of the text.
void swapToken(std::string& text, std::mt19937& random) {
    constexpr std::array awkward{"0",
                                 "1",
                                 "2",
                                 "3",
                                 "-1",
                                 "-2",
                                 "9",
                                 "64",
                                 "1025",
                                 "65536",
                                 "2147483647",
                                 "2147483648",
                                 "-2147483649",
                                 "4294967296",
                                 "3037000500",
                                 "4611686018427387904",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "0.5",
                                 "1e30",
                                 "1e-40",
                                 "null",
                                 "\"n\"",
                                 "[]",
                                 "1,1",
                                 "\"wired\""};
    const bool numbers = random() % 3 != 0;
    const auto tokens = tokensOf(text, numbers);
    if (tokens.empty()) return;
    const auto [at, length] = tokens[random() % tokens.size()];
    const auto [otherAt, otherLength] = tokens[random() % tokens.size()];
    text.replace(at, length, numbers ? awkward[random() % awkward.size()] : text.substr(otherAt, otherLength));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
    std::mt19937 random(seed);
    if (std::string_view(FUZZED_READER) == "onnx" || random() % 4 == 0) return LLVMFuzzerMutate(data, size, most);
    std::string text(data, data + size);
    for (auto swaps = 1 + random() % 3; swaps > 0; --swaps) swapToken(text, random);
    return text.copy(reinterpret_cast<char*>(data), most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    std::ranges::find(sw::fuzz::readers, FUZZED_READER, &sw::fuzz::Reader::name)
        ->exercise({reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
