#include <algorithm>
#include <utility>

#include "core/formats/pytorch/python_text.h"

// Long statements are broken within brackets, with hanging indents, as flake8 wants them.
namespace sw::pytorch {
namespace {

constexpr size_t lineWidth = 79;
constexpr size_t indentStep = 4;

struct Brackets {
    size_t open = 0;
    size_t close = 0;
};

/// The outermost pairs. No string in the code holds a bracket.
std::vector<Brackets> bracketsIn(const std::string& code) {
    std::vector<Brackets> pairs;
    for (size_t at = 0, depth = 0; at < code.size(); ++at) {
        if ((code[at] == '(' || code[at] == '[' || code[at] == '{') && depth++ == 0) pairs.push_back({at});
        if ((code[at] == ')' || code[at] == ']' || code[at] == '}') && --depth == 0) pairs.back().close = at;
    }
    return pairs;
}

/// The code with a filler for all that lies in brackets.
std::string outermostOf(std::string code) {
    for (const auto [open, close] : bracketsIn(code)) std::fill(&code[open + 1], &code[close], '_');
    return code;
}

/// Cut at the weakest joints outside brackets. A piece that follows a space begins with it.
Texts piecesOf(const std::string& code) {
    const std::string outer = outermostOf(code);
    for (const std::string_view joint :
         {", ", " for ", " if ", " else ", " + ", " - ", " * ", " / ", " @ ", ").", " "}) {
        Texts pieces;
        size_t start = 0;
        for (size_t at = outer.find(joint, 1); at != std::string::npos; at = outer.find(joint, at + joint.size())) {
            const size_t cut = joint[0] == ' ' ? at : at + 1;
            pieces.push_back(code.substr(start, cut - start));
            start = cut;
        }
        if (pieces.empty()) continue;
        pieces.push_back(code.substr(start));
        return pieces;
    }
    return {code};
}

std::string lineOf(const std::string& code, size_t indent) {
    return std::string(indent, ' ') + code + (indent + code.size() > lineWidth ? "  # noqa: E501\n" : "\n");
}

std::string laidOutWithin(const std::string& code, size_t indent);

/// Empty unless what stands before and after the widest brackets fits.
std::string brokenAtBrackets(const std::string& code, size_t indent) {
    const std::vector<Brackets> pairs = bracketsIn(code);
    if (pairs.empty()) return "";
    const auto [open, close] = std::ranges::max(pairs, {}, [](Brackets pair) { return pair.close - pair.open; });
    if (close == open + 1 || indent + std::max(open + 1, code.size() - close) > lineWidth) return "";
    return lineOf(code.substr(0, open + 1), indent) +
           laidOutWithin(code.substr(open + 1, close - open - 1), indent + indentStep) +
           lineOf(code.substr(close), indent);
}

std::string laidOutWithin(const std::string& code, size_t indent) {
    if (indent + code.size() <= lineWidth) return lineOf(code, indent);
    const Texts pieces = piecesOf(code);
    if (pieces.size() == 1) {
        const std::string broken = brokenAtBrackets(code, indent);
        return broken.empty() ? lineOf(code, indent) : broken;
    }
    std::string lines;
    std::string line;
    for (const std::string& piece : pieces) {
        if (!line.empty() && indent + line.size() + piece.size() > lineWidth)
            lines += laidOutWithin(std::exchange(line, ""), indent);
        line += line.empty() && piece.starts_with(' ') ? piece.substr(1) : piece;
    }
    return lines + laidOutWithin(line, indent);
}

}  // namespace

std::string laidOut(const std::string& statement, size_t indent) {
    if (indent + statement.size() <= lineWidth) return lineOf(statement, indent);
    const size_t sign = outermostOf(statement).find(" = ");
    const size_t start = sign != std::string::npos ? sign + 3 : statement.starts_with("return ") ? 7 : 0;
    const std::string value = statement.substr(start);
    if (start == 0 || outermostOf(value).find(' ') == std::string::npos)
        if (std::string broken = brokenAtBrackets(statement, indent); !broken.empty()) return broken;
    if (start == 0) return lineOf(statement, indent);
    const std::string head = indent + start < lineWidth
                                 ? lineOf(statement.substr(0, start) + "(", indent)
                                 : lineOf("(", indent) + laidOutWithin(statement.substr(0, sign), indent + indentStep) +
                                       lineOf(") = (", indent);
    return head + laidOutWithin(value, indent + indentStep) + lineOf(")", indent);
}

}  // namespace sw::pytorch
