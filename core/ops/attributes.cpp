#include "core/ops/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/ops/expression.h"
#include "core/ops/spelling.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

using Checked = std::optional<Value>;

Checked matchWord(const std::vector<std::string_view>& words, const Value& value) {
    if (!value.isText()) return std::nullopt;
    const auto found = std::ranges::find_if(words, [&](auto word) { return equalIgnoringCase(word, value.text()); });
    return found == words.end() ? Checked() : Value(*found);
}

template <typename Predicate>
bool isListOf(const Value& value, Predicate predicate) {
    return value.isList() && std::ranges::all_of(value.list(), predicate);
}

bool isElement(const Value& value) {
    static const std::vector<std::string_view> special{"nan", "inf", "-inf"};
    return value.isNumber() || value.isBool() || matchWord(special, value);
}

bool isSizeName(const Value& value) {
    return value.isText() && value.text().find_first_not_of("0123456789-. ") != std::string::npos;
}

bool isTensorType(const Value& value) {
    if (!value.isFields()) return value.isNull();
    const Value& shape = value.fields()["shape"];
    const auto isSize = [](const Value& size) {
        return size.isNull() || size.isText() || (size.isWhole() && size.integer() >= 0);
    };
    return value.fields()["dtype"].isText() && (shape.isNull() || isListOf(shape, isSize));
}

bool hasType(const AttributeSpec& spec, const Value& value) {
    const auto isInteger = [&](const Value& item) { return item.isWhole() && item.integer() >= spec.minimum; };
    const auto isIntegers = [&](const Value& item) { return isListOf(item, isInteger); };
    const auto isReal = [](const Value& item) { return item.isNumber(); };
    switch (spec.type) {
        case AttributeType::Bool: return value.isBool();
        case AttributeType::Integer: return isInteger(value);
        case AttributeType::Real: return isReal(value);
        case AttributeType::Choice: return false;
        case AttributeType::Text: return value.isText();
        case AttributeType::Params:
            return value.isFields() &&
                   std::ranges::all_of(value.fields(), [](const auto& param) { return param.second.isNumber(); });
        case AttributeType::Choices:
            return isListOf(value, [&](const Value& item) { return matchWord(spec.words, item).has_value(); });
        case AttributeType::Block:
        case AttributeType::Path: return value.isText() && !value.text().empty();
        case AttributeType::Integers: return isIntegers(value);
        case AttributeType::Reals: return isListOf(value, isReal);
        case AttributeType::Pairs:
            return isListOf(value, [&](const Value& item) { return isIntegers(item) && item.list().size() == 2; });
        case AttributeType::IntegerLists: return isListOf(value, isIntegers);
        case AttributeType::Sizes:
            return isListOf(value,
                            [&](const Value& item) { return isInteger(item) || isSizeName(item) || item.isNull(); });
        case AttributeType::Elements: return isListOf(value, isElement);
        case AttributeType::TensorTypes: return isListOf(value, isTensorType);
        case AttributeType::Factor: return isReal(value) || isListOf(value, isReal);
        case AttributeType::Factors: break;
    }
    return isListOf(value, [&](const Value& item) {
        return isReal(item) || isListOf(item, isReal) || matchWord(spec.words, item);
    });
}

bool takesNumbers(AttributeType type) {
    using enum AttributeType;
    return std::ranges::count(std::array{Bool, Choice, Choices, Text, Path, Block, TensorTypes}, type) == 0;
}

/// Throws Error for an expression that has no value.
Value evaluated(const AttributeSpec& spec, const Value& value, const Fields& params) {
    if (value.isList()) {
        Value::List items;
        for (const Value& item : value.list()) items.push_back(evaluated(spec, item, params));
        return items;
    }
    if (value.isFields()) {
        Fields entries;
        for (const auto& [name, item] : value.fields()) entries.append(name, evaluated(spec, item, params));
        return entries;
    }
    if (!value.isText() || matchWord(spec.words, value) || isElement(value)) return value;
    if (spec.type != AttributeType::Sizes) return evaluateExpression(value.text(), params);
    return mentionsParam(value.text(), params) ? evaluateExpression(value.text(), params) : value;
}

bool mayHoldExpressions(const AttributeSpec& spec, const Value& value, const Fields& params) {
    if (value.isNull() || !takesNumbers(spec.type)) return false;
    return spec.type == AttributeType::Sizes ? !params.empty() : !hasType(spec, value) && !matchWord(spec.words, value);
}

Checked check(const AttributeSpec& spec, const Value& value) {
    const bool listsWords = spec.type == AttributeType::Factors || spec.type == AttributeType::Choices;
    if (!hasType(spec, value)) return listsWords ? Checked() : matchWord(spec.words, value);
    if (!listsWords) return value;
    Value::List factors;
    for (const Value& item : value.list()) factors.push_back(matchWord(spec.words, item).value_or(item));
    return Value(std::move(factors));
}

bool holdsVastNumber(const Value& value) {
    if (value.isList()) return std::ranges::any_of(value.list(), holdsVastNumber);
    return value.isNumber() && !value.isInteger() && value.real() >= 0x1p63;
}

Problem wrongValue(const AttributeSpec& spec, const Value& value) {
    const std::string name(spec.name);
    if (spec.minimum >= 0 && holdsVastNumber(value)) {
        return {Code::TooLarge, fmt::format("has a number in {} that does not fit 63 bits", quote(name)), {}, name};
    }
    const std::string complaint =
        value.isNull()
            ? fmt::format("needs the attribute {}: {}", quote(name), describeType(spec))
            : fmt::format("has {} for {}, which must be {}", toBriefJson(value), quote(name), describeType(spec));
    return {Code::BadAttribute, complaint, {}, name};
}

Checked checkExpressions(const AttributeSpec& spec, const Value& written, const Fields& params,
                         std::vector<Problem>& problems) {
    Problem problem = wrongValue(spec, written);
    try {
        const Value value = evaluated(spec, written, params);
        if (Checked checked = check(spec, value)) return checked;
        if (value != written) problem.complaint += ". It comes to " + toBriefJson(value);
    } catch (const Error& error) {
        // Where there are no params, a misspelt word is the likelier slip.
        if (!params.empty() || spec.words.empty() || (written.isText() && tokensOf(written.text()).size() > 1))
            problem.complaint += fmt::format(". As an expression, {}", error.what());
    }
    problems.push_back(std::move(problem));
    return std::nullopt;
}

Problem unknownAttribute(const std::vector<AttributeSpec>& specs, const std::string& name) {
    std::vector<std::string_view> names;
    names.reserve(specs.size());
    for (const AttributeSpec& spec : specs) names.push_back(spec.name);
    const std::string hint =
        names.empty() ? "It takes none." : fmt::format("Did you mean {}?", quote(nearestWord(name, names)));
    return {Code::BadAttribute, fmt::format("has no attribute {}. {}", quote(name), hint), {}, name};
}

}  // namespace

AttributeSpec wirable(Wiring wiring, AttributeSpec spec) {
    spec.wiring = wiring;
    spec.words.emplace_back("wired");
    return spec;
}

std::string describeType(const AttributeSpec& spec) {
    const std::string bound = spec.minimum >= 0 ? fmt::format(" of at least {}", spec.minimum) : "";
    const auto orWords = [&](const std::string& text) {
        return spec.words.empty() ? text : text + (spec.words.size() == 1 ? ", or " : ", ") + listWords(spec.words);
    };
    switch (spec.type) {
        case AttributeType::Bool: return orWords("true or false");
        case AttributeType::Integer: return orWords("a whole number" + bound);
        case AttributeType::Real: return orWords("a number");
        case AttributeType::Choice: return listWords(spec.words);
        case AttributeType::Text: return "text";
        case AttributeType::Block: return "the name of a block";
        case AttributeType::Params: return "an object of numbers";
        case AttributeType::Choices: return "a list of " + listWords(spec.words);
        case AttributeType::Path: return "a file's path";
        case AttributeType::Integers: return orWords("a list of whole numbers" + bound);
        case AttributeType::Reals: return orWords("a list of numbers");
        case AttributeType::Pairs: return orWords("a list of [before, after] pairs of whole numbers" + bound);
        case AttributeType::IntegerLists: return orWords("a list of lists of whole numbers" + bound);
        case AttributeType::Sizes: return orWords("a list of names and whole numbers" + bound);
        case AttributeType::Elements: return R"(a flat list of numbers, booleans, "nan", "inf" or "-inf")";
        case AttributeType::TensorTypes: return R"(a list of {"dtype", "shape"} objects or nulls)";
        case AttributeType::Factor: return orWords("a number, a list of numbers");
        case AttributeType::Factors: break;
    }
    return orWords("a list whose entries are each a number, a list of numbers");
}

Attributes::Attributes(const std::vector<AttributeSpec>& specs, const Fields& written, std::vector<Problem>& problems,
                       const Fields& params)
    : specs_(&specs) {
    for (const auto& [name, value] : written) {
        if (std::ranges::count(specs, name, &AttributeSpec::name) == 0)
            problems.push_back(unknownAttribute(specs, name));
    }
    written_.reserve(written.size());
    for (const AttributeSpec& spec : specs) {
        const Value& value = written[spec.name];
        if (value.isNull() && !spec.required) continue;
        Checked checked = check(spec, value);
        // Only among sizes is an expression also a valid value as it stands.
        if ((!checked || spec.type == AttributeType::Sizes) && mayHoldExpressions(spec, value, params))
            checked = checkExpressions(spec, value, params, problems);
        else if (!checked)
            problems.push_back(wrongValue(spec, value));
        if (checked) written_.emplace_back(&spec, std::move(*checked));
    }
}

const Value& Attributes::operator[](std::string_view name) const {
    // Every shape rule asks many times, and the first letter spares most calls of memcmp.
    const auto isNamed = [name](const AttributeSpec& spec) { return spec.name[0] == name[0] && spec.name == name; };
    for (const auto& [spec, value] : written_)
        if (isNamed(*spec)) return value;
    return specs_->at(std::ranges::find_if(*specs_, isNamed) - specs_->begin()).fallback;
}

bool Attributes::isInSchema(std::string_view name) const {
    return std::ranges::count(*specs_, name, &AttributeSpec::name) > 0;
}

bool Attributes::is(std::string_view name, std::string_view word) const {
    const Value& value = (*this)[name];
    return value.isText() && value.text() == word;
}

std::vector<const AttributeSpec*> Attributes::wired() const {
    std::vector<const AttributeSpec*> found;
    if (!specs_) return found;
    for (const AttributeSpec& spec : *specs_) {
        if (spec.wiring != Wiring::Never && isWired(spec.name)) found.push_back(&spec);
    }
    return found;
}

DType Attributes::dtype(std::string_view name) const {
    return *parseDType(word(name));
}

Shape Attributes::shape(std::string_view name) const {
    return shapeOf((*this)[name]);
}

Dims Attributes::integers(std::string_view name) const {
    return integersOf((*this)[name]);
}

std::vector<double> Attributes::reals(std::string_view name) const {
    std::vector<double> reals;
    if (const Value& value = (*this)[name]; value.isList()) {
        for (const Value& item : value.list()) reals.push_back(item.real());
    }
    return reals;
}

std::vector<Padding> Attributes::pairs(std::string_view name) const {
    std::vector<Padding> pairs;
    if (const Value& value = (*this)[name]; value.isList()) {
        for (const Value& pair : value.list()) pairs.push_back({pair.list()[0].integer(), pair.list()[1].integer()});
    }
    return pairs;
}

Fields withParams(const std::vector<AttributeSpec>& specs, Fields written, const Fields& params) {
    std::vector<Problem> ignored;
    for (const AttributeSpec& spec : specs) {
        if (!mayHoldExpressions(spec, written[spec.name], params)) continue;
        if (const Checked value = checkExpressions(spec, written[spec.name], params, ignored))
            written.set(spec.name, *value);
    }
    return written;
}

Dims integersOf(const Value& list) {
    Dims integers;
    if (!list.isList()) return integers;
    integers.reserve(list.list().size());
    for (const Value& item : list.list()) integers.push_back(item.integer());
    return integers;
}

Shape shapeOf(const Value& list) {
    Shape shape;
    shape.reserve(list.list().size());
    for (const Value& size : list.list()) {
        shape.push_back(size.isNull() ? Size::unknown() : size.isText() ? Size::named(size.text()) : size.integer());
    }
    return shape;
}

Number toNumber(const Value& element) {
    if (element.isBool()) return element.boolean();
    if (element.isInteger()) return element.integer();
    if (element.isNumber()) return element.real();
    if (equalIgnoringCase(element.text(), "nan")) return NAN;
    return element.text().starts_with('-') ? -INFINITY : INFINITY;
}

Tensor toTensor(const Value& elements, DType dtype) {
    Tensor tensor(dtype, {std::ssize(elements.list())});
    for (int64_t i = 0; const Value& element : elements.list()) tensor.set(i++, toNumber(element));
    return tensor;
}

Value toValue(const Shape& shape) {
    Value::List sizes;
    for (const Size& size : shape) {
        sizes.push_back(size.isNumber() ? Value(size.number()) : size.isUnknown() ? Value() : Value(toString(size)));
    }
    return sizes;
}

}  // namespace sw
