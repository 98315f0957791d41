#include "core/ops/expression.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/ops/spelling.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

bool isNameLetter(char c) {
    return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

std::string_view leadingName(std::string_view text) {
    return text.substr(0, std::ranges::find_if_not(text, isNameLetter) - text.begin());
}

class ExpressionParser {
public:
    ExpressionParser(std::string_view text, const Fields& params) : rest_(text), params_(params) {}

    double whole() {
        const double result = sum();
        if (!rest_.empty()) throw Error("an operator is missing before {}", quote(rest_));
        return result;
    }

private:
    bool take(std::string_view symbol) {
        while (rest_.starts_with(' ')) rest_.remove_prefix(1);
        if (!rest_.starts_with(symbol)) return false;
        rest_.remove_prefix(symbol.size());
        return true;
    }

    double sum() {
        for (double result = product();;) {
            if (take("+"))
                result += product();
            else if (take("-"))
                result -= product();
            else
                return result;
        }
    }

    double product() {
        for (double result = factor();;) {
            if (take("*")) {
                result *= factor();
            } else if (take("//")) {
                result = std::floor(result / factor());
            } else if (take("/")) {
                result /= factor();
            } else if (take("%")) {
                const double divisor = factor();
                result -= std::floor(result / divisor) * divisor;
            } else {
                return result;
            }
        }
    }

    double factor() {
        if (take("-")) return -factor();
        const double base = atom();
        return take("**") ? std::pow(base, factor()) : base;
    }

    double atom() {
        if (take("(")) {
            const double inner = sum();
            if (!take(")")) throw Error("a bracket is not closed");
            return inner;
        }
        if (double number = 0; !rest_.empty() && (isDigit(rest_[0]) || rest_[0] == '.')) {
            const auto [end, failure] = std::from_chars(rest_.begin(), rest_.end(), number);
            if (failure != std::errc()) throw Error("{} does not begin with a number", quote(rest_));
            rest_ = {end, rest_.end()};
            return number;
        }
        const std::string_view name = leadingName(rest_);
        if (name.empty())
            throw Error("a number or a param is missing {}", rest_.empty() ? "at its end" : "before " + quote(rest_));
        rest_.remove_prefix(name.size());
        if (params_[name].isNumber()) return params_[name].real();
        if (params_.find(name))
            throw Error("the param {} is {}, not a number", quote(name), toBriefJson(params_[name]));
        std::vector<std::string_view> names;
        for (const auto& param : params_) names.push_back(param.first);
        throw Error("there is no param {}{}", quote(name),
                    names.empty() ? "" : ". Did you mean " + quote(nearestWord(name, names)) + "?");
    }

    std::string_view rest_;
    const Fields& params_;
};

}  // namespace

Value evaluateExpression(std::string_view text, const Fields& params) {
    // This also bounds how deep the parser goes.
    constexpr size_t longestExpression = 1000;
    if (text.size() > longestExpression) throw Error("it is longer than {} bytes", longestExpression);
    const double result = ExpressionParser(text, params).whole();
    if (!std::isfinite(result)) throw Error("it has no finite value");
    return Value(result).isWhole() ? Value(Value(result).integer()) : Value(result);
}

std::vector<std::string_view> tokensOf(std::string_view expression) {
    std::vector<std::string_view> tokens;
    while (!expression.empty()) {
        size_t length =
            expression.starts_with("//") || expression.starts_with("**") ? 2 : leadingName(expression).size();
        if (double number = 0; isDigit(expression[0]) || expression[0] == '.')
            length = std::from_chars(expression.begin(), expression.end(), number).ptr - expression.begin();
        length = std::max<size_t>(length, 1);
        if (expression[0] != ' ') tokens.push_back(expression.substr(0, length));
        expression.remove_prefix(length);
    }
    return tokens;
}

bool mentionsParam(std::string_view text, const Fields& params) {
    while (!text.empty() && !params.empty()) {
        const std::string_view name = leadingName(text);
        if (params.find(name)) return true;
        text.remove_prefix(std::max<size_t>(name.size(), 1));
    }
    return false;
}

}  // namespace sw
