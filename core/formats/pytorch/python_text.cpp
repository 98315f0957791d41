#include "core/formats/pytorch/python_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/ops/expression.h"
#include "core/tensor/error.h"

namespace sw::pytorch {
namespace {

constexpr char markStart = '\x01';
constexpr char markEnd = '\x02';

}  // namespace

std::string markOf(Mark kind, std::string_view key) {
    return fmt::format("{}{}{}{}", markStart, static_cast<char>(kind), key, markEnd);
}

std::string withMarks(std::string_view code, const std::function<std::string(Mark, const std::string&)>& name) {
    std::string text;
    for (size_t start = code.find(markStart); start != std::string_view::npos; start = code.find(markStart)) {
        const size_t end = code.find(markEnd, start);
        text += code.substr(0, start);
        text += name(static_cast<Mark>(code[start + 1]), std::string(code.substr(start + 2, end - start - 2)));
        code.remove_prefix(end + 1);
    }
    return text += code;
}

Texts keysIn(std::string_view code, Mark kind) {
    Texts keys;
    withMarks(code, [&](Mark each, const std::string& key) {
        if (each == kind && std::ranges::count(keys, key) == 0) keys.push_back(key);
        return "";
    });
    return keys;
}

std::string literal(Number number, DType dtype) {
    if (dtype == DType::Bool) return literal(number.integer() != 0);
    if (!isFloat(dtype)) return std::to_string(number.integer());
    const double real = number.real();
    if (!std::isfinite(real)) return std::isnan(real) ? "torch.nan" : real < 0 ? "-torch.inf" : "torch.inf";
    // The shortest text of a type's largest value lies beyond it, and PyTorch refuses that.
    const bool isExtreme = std::isinf(Number(real * 1.01).castTo(dtype).real());
    const std::string text = isExtreme ? fmt::to_string(real) : toString(number.castTo(dtype), dtype);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string literal(DType dtype) {
    using enum DType;
    if (std::ranges::count(std::array{Float64, Float32, Float16, BFloat16, Int64, Int32, Int16, Int8, UInt8, Bool},
                           dtype) == 0)
        throw Error("PyTorch does not compute with {}", toString(dtype));
    return fmt::format("torch.{}", toString(dtype));
}

std::string tensorLiteral(const Texts& elements, const Dims& dims, DType dtype, const std::string& more) {
    const bool isImplied =
        !elements.empty() && (dtype == DType::Float32 || dtype == DType::Int64 || dtype == DType::Bool);
    const std::string flat = call("torch.tensor", {dims.empty() ? elements[0] : listOf(elements),
                                                   isImplied ? "" : keyword("dtype", literal(dtype)), more});
    return dims.size() > 1 ? method(flat, "reshape", textsOf(dims)) : flat;
}

Texts textsOf(const Dims& numbers) {
    Texts texts;
    for (const int64_t number : numbers) texts.push_back(std::to_string(number));
    return texts;
}

std::string joined(const Texts& items) {
    std::string text;
    for (const std::string& item : items) text += item.empty() || text.empty() ? item : ", " + item;
    return text;
}

std::string call(std::string_view function, const Texts& arguments) {
    return fmt::format("{}({})", function, joined(arguments));
}

std::string keyword(std::string_view name, const std::string& value, std::string_view usual) {
    return value == usual || value.empty() ? "" : fmt::format("{}={}", name, value);
}

std::string tupleOf(const Texts& items) {
    return "(" + joined(items) + (items.size() == 1 ? ",)" : ")");
}

std::string compactTuple(const Texts& items) {
    return !items.empty() && std::ranges::count(items, items[0]) == std::ssize(items) ? items[0] : tupleOf(items);
}

std::string grouped(const std::string& expression) {
    int depth = 0;
    for (const char c : expression) {
        depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
        if (depth == 0 && (c == ' ' || c == '-' || c == '~')) return "(" + expression + ")";
    }
    return expression;
}

std::string translatedExpression(std::string_view expression, const Fields& params, bool isWhole) {
    std::string code;
    bool mayBeReal = false;
    bool followsTerm = false;
    for (const std::string_view token : tokensOf(expression)) {
        const bool isSign = std::string_view("+-*/%").find(token[0]) != std::string_view::npos;
        if (isSign || token == "(" || token == ")") {
            code += isSign && followsTerm ? fmt::format(" {} ", token) : std::string(token);
            mayBeReal = mayBeReal || token == "/" || token == "**";
        } else {
            const Value value = evaluateExpression(token, params);
            const bool isNumber = token[0] == '.' || (token[0] >= '0' && token[0] <= '9');
            code += isNumber ? toJson(value) : markOf(Mark::Param, token);
            mayBeReal = mayBeReal || !(isNumber ? value : params[token]).isInteger();
        }
        followsTerm = !isSign && token != "(";
    }
    return isWhole && mayBeReal ? call("round", {code}) : code;
}

}  // namespace sw::pytorch
