#include "core/tensor/size.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

namespace sw {

/// A sum of terms, each a coefficient times a product of factors. Unknown has no terms.
struct Size::Polynomial {
    /// A name, or `floor(numerator / divisor)`. Its text identifies it.
    struct Factor {
        std::string text;
        Size numerator;
        int64_t divisor = 0;

        bool isQuotient() const { return divisor != 0; }
        bool operator==(const Factor& other) const { return text == other.text; }
        auto operator<=>(const Factor& other) const { return text <=> other.text; }
    };
    /// Sorted. The constant term's is empty.
    using Product = std::vector<Factor>;

    std::map<Product, int64_t> terms;
    std::string text;
};

namespace {

using Polynomial = Size::Polynomial;

constexpr size_t longestExpression = 200;

int64_t checkedSum(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) throw SizeOverflow();
    return sum;
}

int64_t checkedProduct(int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) throw SizeOverflow();
    return product;
}

int64_t floorQuotient(int64_t a, int64_t divisor) {
    return a / divisor - (a % divisor < 0 ? 1 : 0);
}

void addTerm(Polynomial& sum, const Polynomial::Product& product, int64_t coefficient) {
    int64_t& entry = sum.terms[product];
    entry = checkedSum(entry, coefficient);
    if (entry == 0) sum.terms.erase(product);
}

std::string termText(const Polynomial::Product& product, int64_t coefficient) {
    std::vector<std::string> parts;
    const uint64_t magnitude = coefficient < 0 ? 0 - static_cast<uint64_t>(coefficient) : coefficient;
    if (magnitude != 1 || product.empty()) parts.push_back(std::to_string(magnitude));
    const bool alone = parts.size() + product.size() == 1;
    for (const auto& factor : product) {
        parts.push_back(factor.isQuotient() && !alone ? "(" + factor.text + ")" : factor.text);
    }
    return fmt::to_string(fmt::join(parts, "*"));
}

std::string polynomialText(const Polynomial& polynomial) {
    std::string text;
    const auto append = [&](const auto& term) {
        const bool negative = term.second < 0;
        text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
        text += termText(term.first, term.second);
    };
    for (const auto& term : polynomial.terms) {
        if (!term.first.empty()) append(term);
    }
    if (polynomial.terms.begin()->first.empty()) append(*polynomial.terms.begin());
    return text;
}

}  // namespace

Size Size::from(Polynomial polynomial) {
    if (polynomial.terms.empty()) return 0;
    if (polynomial.terms.rbegin()->first.empty()) return polynomial.terms.begin()->second;
    polynomial.text = polynomialText(polynomial);
    if (polynomial.text.size() > longestExpression) return unknown();
    Size size;
    size.symbolic_ = std::make_shared<const Polynomial>(std::move(polynomial));
    return size;
}

Polynomial Size::polynomial() const {
    if (symbolic_) return *symbolic_;
    Polynomial constant;
    addTerm(constant, {}, number_);
    return constant;
}

Size Size::named(std::string name) {
    Polynomial polynomial{{{{{name}}, 1}}, std::move(name)};
    Size size;
    size.symbolic_ = std::make_shared<const Polynomial>(std::move(polynomial));
    return size;
}

Size Size::unknown() {
    static const auto nothing = std::make_shared<const Polynomial>(Polynomial{{}, "?"});
    Size size;
    size.symbolic_ = nothing;
    return size;
}

bool Size::isUnknown() const {
    return symbolic_ && symbolic_->terms.empty();
}

std::optional<std::string> Size::name() const {
    if (!symbolic_ || symbolic_->terms.size() != 1) return std::nullopt;
    const auto& [product, coefficient] = *symbolic_->terms.begin();
    if (coefficient != 1 || product.size() != 1 || product[0].isQuotient()) return std::nullopt;
    return product[0].text;
}

bool Size::isOwnOrUnknown() const {
    return isUnknown() || std::ranges::any_of(names(), [](const std::string& name) { return name.starts_with('#'); });
}

std::vector<std::string> Size::names() const {
    if (!symbolic_) return {};
    std::set<std::string> found;
    for (const auto& term : symbolic_->terms) {
        for (const Polynomial::Factor& factor : term.first) {
            const std::vector<std::string> inner =
                factor.isQuotient() ? factor.numerator.names() : std::vector{factor.text};
            found.insert(inner.begin(), inner.end());
        }
    }
    return {found.begin(), found.end()};
}

Size Size::substituted(const std::map<std::string, Size>& sizes) const {
    if (isNumber() || isUnknown()) return *this;
    Size sum;
    for (const auto& [product, coefficient] : symbolic_->terms) {
        Size term = coefficient;
        for (const Polynomial::Factor& factor : product) {
            const auto given = sizes.find(factor.text);
            term = term * (factor.isQuotient()    ? floorDiv(factor.numerator.substituted(sizes), factor.divisor)
                           : given == sizes.end() ? named(factor.text)
                                                  : given->second);
        }
        sum = sum + term;
    }
    return sum;
}

bool Size::operator==(const Size& other) const {
    if (!symbolic_ || !other.symbolic_) return symbolic_ == other.symbolic_ && number_ == other.number_;
    return symbolic_ == other.symbolic_ || symbolic_->terms == other.symbolic_->terms;
}

Size operator+(const Size& a, const Size& b) {
    if (a.isNumber() && b.isNumber()) return checkedSum(a.number_, b.number_);
    if (a.isUnknown() || b.isUnknown()) return Size::unknown();
    if (b == 0) return a;
    Polynomial sum = a.polynomial();
    for (const auto& [product, coefficient] : b.polynomial().terms) addTerm(sum, product, coefficient);
    return Size::from(std::move(sum));
}

Size operator-(const Size& a, const Size& b) {
    return a + b * -1;
}

Size operator*(const Size& a, const Size& b) {
    if (a.isNumber() && b.isNumber()) return checkedProduct(a.number_, b.number_);
    if (a == 0 || b == 1) return a;
    if (b == 0 || a == 1) return b;
    if (a.isUnknown() || b.isUnknown()) return Size::unknown();
    Polynomial result;
    const Polynomial right = b.polynomial();
    for (const auto& [product, coefficient] : a.polynomial().terms) {
        for (const auto& [otherProduct, otherCoefficient] : right.terms) {
            Polynomial::Product merged;
            std::ranges::merge(product, otherProduct, std::back_inserter(merged));
            addTerm(result, merged, checkedProduct(coefficient, otherCoefficient));
        }
    }
    return Size::from(std::move(result));
}

Size floorDiv(const Size& a, int64_t divisor) {
    if (a.isNumber()) return floorQuotient(a.number_, divisor);
    if (a.isUnknown() || divisor == 1) return a;

    // Whole multiples come out of the quotient, which makes equal sizes look equal.
    Polynomial whole;
    Polynomial rest;
    int64_t common = divisor;
    for (const auto& [product, coefficient] : a.symbolic_->terms) {
        if (product.empty() || coefficient % divisor == 0) {
            addTerm(whole, product, floorQuotient(coefficient, divisor));
            addTerm(rest, product, coefficient % divisor + (coefficient % divisor < 0 ? divisor : 0));
        } else {
            addTerm(rest, product, coefficient);
            common = std::gcd(common, coefficient % divisor);
        }
    }
    if (Size::from(rest).isNumber()) return Size::from(whole);
    for (auto& term : rest.terms) term.second /= common;
    std::erase_if(rest.terms, [](const auto& term) { return term.second == 0; });
    divisor /= common;

    // (x + n / d) / k is (x * d + n) / (d * k), so a chain of strides stays one quotient.
    for (const auto& [product, coefficient] : rest.terms) {
        if (coefficient != 1 || product.size() != 1 || !product[0].isQuotient()) continue;
        const auto& inner = product[0];
        int64_t combined = 0;
        if (__builtin_mul_overflow(inner.divisor, divisor, &combined) || combined > INT32_MAX) return Size::unknown();
        Polynomial others = rest;
        others.terms.erase(product);
        return Size::from(whole) + floorDiv(Size::from(others) * inner.divisor + inner.numerator, combined);
    }
    const Size numerator = Size::from(rest);
    if (numerator.isUnknown()) return Size::unknown();
    const std::string top = numerator.name().value_or("(" + toString(numerator) + ")");
    addTerm(whole, {{fmt::format("{}/{}", top, divisor), numerator, divisor}}, 1);
    return Size::from(std::move(whole));
}

Size ceilDiv(const Size& a, int64_t divisor) {
    return floorDiv(a - 1, divisor) + 1;
}

Size exactDiv(const Size& a, const Size& b) {
    if (a.isUnknown() || b.isUnknown() || b == 0) return Size::unknown();
    if (a == b) return 1;
    const Polynomial below = b.polynomial();
    const auto& [factors, coefficient] = *below.terms.rbegin();
    if (coefficient < 0) return Size::unknown();
    if (below.terms.size() > 1) {
        // By a sum: the quotient of the leading terms, if that is all of it.
        Polynomial leading;
        Polynomial divisor;
        const Polynomial above = a.polynomial();
        if (above.terms.empty()) return 0;
        leading.terms.insert(*above.terms.rbegin());
        divisor.terms.emplace(factors, coefficient);
        const Size quotient = exactDiv(Size::from(leading), Size::from(divisor));
        return quotient * b == a ? quotient : Size::unknown();
    }
    Polynomial quotient;
    for (const auto& [product, multiple] : a.polynomial().terms) {
        if (!std::ranges::includes(product, factors)) return Size::unknown();
        Polynomial::Product remaining;
        std::ranges::set_difference(product, factors, std::back_inserter(remaining));
        addTerm(quotient, remaining, multiple);
    }
    return floorDiv(Size::from(std::move(quotient)), coefficient);
}

std::string toString(const Size& size) {
    return size.symbolic_ ? size.symbolic_->text : std::to_string(size.number_);
}

}  // namespace sw
