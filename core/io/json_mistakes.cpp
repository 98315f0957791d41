#include "core/io/json_mistakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/io/json.h"

namespace sw {
namespace {

constexpr std::string_view jsonSpace = " \t\r\n";

struct ForeignToken {
    std::string_view text;
    std::string_view what;
    std::string_view advice;
};

constexpr std::string_view straightQuotes = R"(Write straight double quotes: ")";

constexpr auto foreignTokens = std::to_array<ForeignToken>({
    {"“", "a curly quote", straightQuotes},
    {"”", "a curly quote", straightQuotes},
    {"„", "a curly quote", straightQuotes},
    {"‘", "a curly quote", straightQuotes},
    {"’", "a curly quote", straightQuotes},
    {"'", "a single quote", straightQuotes},
    {"\u00A0", "a no-break space", "Write a plain space"},
    {"#", "a comment that begins with #", "Begin it with //"},
    {"(", "a round bracket", "Write a list in square brackets"},
    {"NaN", "a bare NaN", R"(Write "nan", in quotes)"},
    {"nan", "a bare nan", R"(Write "nan", in quotes)"},
    {"Infinity", "a bare Infinity", R"(Write "inf" or "-inf", in quotes)"},
    {"inf", "a bare inf", R"(Write "inf" or "-inf", in quotes)"},
    {"True", "Python's True", "Write true"},
    {"False", "Python's False", "Write false"},
    {"None", "Python's None", "Write null"},
});

std::string placeOf(std::string_view text, size_t at) {
    const std::string_view line = text.substr(0, at).substr(text.substr(0, at).rfind('\n') + 1);
    const auto characters = std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; });
    return fmt::format("line {}, column {}", std::ranges::count(text.substr(0, at), '\n') + 1, characters + 1);
}

}  // namespace

std::optional<std::string> describeJsonMistake(std::string_view text, size_t read) {
    if (text.starts_with("\xEF\xBB\xBF")) return describeJsonMistake(text.substr(3), std::max<size_t>(read, 3) - 3);
    if (text.find_first_not_of(jsonSpace) == std::string_view::npos) return "it is empty";
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).find('\0') < 2)
        return "it is saved as UTF-16. Save it as UTF-8";
    const size_t at = std::max<size_t>(read, 1) - 1;
    if (at >= text.size())
        return fmt::format("it ends too early, at {}: it is cut off, or a closing bracket or quote is missing",
                           placeOf(text, text.size()));

    // To the end of the line, so that no character is cut in two.
    const std::string_view seen = text.substr(0, text.find('\n', at));
    if (const std::string valid = toValidUtf8(seen); valid != seen) {
        const auto first = static_cast<size_t>(std::ranges::mismatch(seen, valid).in1 - seen.begin());
        return fmt::format("it is not UTF-8 at {}. Save it as UTF-8", placeOf(text, first));
    }
    if (const size_t before = text.substr(0, at).find_last_not_of(jsonSpace);
        (text[at] == ']' || text[at] == '}') && before != std::string_view::npos && text[before] == ',')
        return fmt::format("it has a trailing comma at {}. Remove that comma", placeOf(text, before));
    // The parser follows "nan" for one letter, in the hope of "null".
    const size_t start = at > 0 && text.substr(at - 1).starts_with("nan") ? at - 1 : at;
    for (const ForeignToken& token : foreignTokens)
        if (text.substr(start).starts_with(token.text))
            return fmt::format("it has {} at {}. {}", token.what, placeOf(text, start), token.advice);
    // One that should have closed a text makes the parser stop further on.
    if (const size_t curly = seen.find("”", seen.rfind('\n') + 1); curly < at)
        return fmt::format("it has a curly quote at {}. {}", placeOf(text, curly), straightQuotes);
    return std::nullopt;
}

}  // namespace sw
