#include "core/graph/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/tensor/number.h"

namespace sw {
namespace {

void appendJson(std::string& out, const Value& value) {
    if (value.isNull()) {
        out += "null";
    } else if (value.isBool()) {
        out += value.boolean() ? "true" : "false";
    } else if (value.isInteger()) {
        out += std::to_string(value.integer());
    } else if (value.isNumber()) {
        const std::string digits = fmt::format("{}", value.real());
        out += digits == "-0" ? "-0.0" : digits;  // As an integer it would lose its sign.
    } else if (value.isText()) {
        out += quote(value.text());
    } else if (value.isList()) {
        out += '[';
        for (const char* separator = ""; const Value& item : value.list()) {
            out += std::exchange(separator, ", ");
            appendJson(out, item);
        }
        out += ']';
    } else {
        out += '{';
        for (const char* separator = ""; const auto& [key, item] : value.fields()) {
            out += std::exchange(separator, ", ") + quote(key) + ": ";
            appendJson(out, item);
        }
        out += '}';
    }
}

}  // namespace

Value::Value(List list) : data_(std::make_shared<const List>(std::move(list))) {}

Value::Value(Fields fields) : data_(std::make_shared<const Fields>(std::move(fields))) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

bool Value::isWhole() const {
    return isInteger() || (isNumber() && Number(real()).fits(DType::Int64));
}

int64_t Value::integer() const {
    return isInteger() ? std::get<int64_t>(data_) : Number(real()).integer();
}

double Value::real() const {
    return isInteger() ? static_cast<double>(std::get<int64_t>(data_)) : std::get<double>(data_);
}

bool Value::operator==(const Value& other) const {
    if (data_ == other.data_) return true;
    if (isList() && other.isList()) return list() == other.list();
    if (isFields() && other.isFields()) return fields() == other.fields();
    return isWhole() && other.isWhole() && integer() == other.integer();
}

const Value* Fields::find(std::string_view key) const {
    const auto entry = std::ranges::find(entries_, key, &Entry::first);
    return entry == entries_.end() ? nullptr : &entry->second;
}

const Value& Fields::operator[](std::string_view key) const {
    static const Value absent;
    const Value* value = find(key);
    return value ? *value : absent;
}

void Fields::set(std::string_view key, Value value) {
    const auto entry = std::ranges::find(entries_, key, &Entry::first);
    if (entry == entries_.end()) {
        entries_.emplace_back(key, std::move(value));
    } else {
        entry->second = std::move(value);
    }
}

void Fields::erase(std::string_view key) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.first == key; });
}

const Fields& fieldsOf(const Value& value) {
    static const Fields none;
    return value.isFields() ? value.fields() : none;
}

const Value::List& listOf(const Value& value) {
    static const Value::List none;
    return value.isList() ? value.list() : none;
}

Fields pick(const Fields& fields, std::initializer_list<std::string_view> keys) {
    Fields picked;
    for (std::string_view key : keys) {
        if (!fields[key].isNull()) picked.set(key, fields[key]);
    }
    return picked;
}

Fields merged(Fields fields, const Fields& more) {
    for (const auto& [key, value] : more) fields.set(key, value);
    return fields;
}

std::string toJson(const Value& value) {
    std::string text;
    appendJson(text, value);
    return text;
}

std::string toJsonLines(const Value& value, int levels, const std::string& indent) {
    const std::string inner = indent + "  ";
    std::string lines;
    const auto addLine = [&](const std::string& label, const Value& item) {
        lines += (lines.empty() ? "\n" : ",\n") + inner + label + toJsonLines(item, levels - 1, inner);
    };
    if (levels > 0 && value.isFields()) {
        for (const auto& [key, item] : value.fields()) addLine(quote(key) + ": ", item);
    } else if (levels > 0 && value.isList()) {
        for (const Value& item : value.list()) addLine("", item);
    }
    if (lines.empty()) return toJson(value);
    return (value.isList() ? "[" : "{") + lines + "\n" + indent + (value.isList() ? "]" : "}");
}

std::string toBriefJson(const Value& value) {
    std::string text = toJson(value);
    size_t end = 60;
    if (text.size() <= end) return text;
    while ((text[end] & 0xC0) == 0x80) --end;  // Not within a character.
    return text.substr(0, end) + "…";
}

std::string escape(std::string_view text) {
    std::string out;
    for (char c : text) {
        if (c == '"' || c == '\\') {
            out += {'\\', c};
        } else if (c == '\n') {
            out += "\\n";
        } else if (static_cast<unsigned char>(c) < 0x20) {
            out += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
            out += c;
        }
    }
    return out;
}

std::string quote(std::string_view text) {
    return '"' + escape(text) + '"';
}

}  // namespace sw
