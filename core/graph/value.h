#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sw {

class Fields;

/// Anything that JSON can say, kept as the user wrote it. Immutable, and cheap to copy.
class Value {
public:
    using List = std::vector<Value>;

    Value() = default;
    Value(bool value) : data_(value) {}
    template <std::integral T>
    Value(T value) : data_(static_cast<int64_t>(value)) {}
    Value(double value) : data_(value) {}
    Value(std::string value) : data_(std::move(value)) {}
    Value(std::string_view value) : data_(std::string(value)) {}
    Value(const char* value) : data_(std::string(value)) {}
    Value(List list);
    Value(Fields fields);
    template <typename T>
    Value(const std::vector<T>& items) : Value(List(items.begin(), items.end())) {}

    // Out of line: inlined, the variant's copies would swell every table of attributes.
    Value(const Value& other);
    Value(Value&& other) noexcept;
    Value& operator=(const Value& other);
    Value& operator=(Value&& other) noexcept;
    ~Value();

    bool isNull() const { return std::holds_alternative<std::monostate>(data_); }
    bool isBool() const { return std::holds_alternative<bool>(data_); }
    bool isInteger() const { return std::holds_alternative<int64_t>(data_); }
    bool isNumber() const { return isInteger() || std::holds_alternative<double>(data_); }
    /// An integer, or a real such as 2.0 that is one.
    bool isWhole() const;
    bool isText() const { return std::holds_alternative<std::string>(data_); }
    bool isList() const { return std::holds_alternative<std::shared_ptr<const List>>(data_); }
    bool isFields() const { return std::holds_alternative<std::shared_ptr<const Fields>>(data_); }

    /// Each of these is only for its own kind.
    bool boolean() const { return std::get<bool>(data_); }
    int64_t integer() const;
    double real() const;
    const std::string& text() const { return std::get<std::string>(data_); }
    const List& list() const { return *std::get<std::shared_ptr<const List>>(data_); }
    const Fields& fields() const { return *std::get<std::shared_ptr<const Fields>>(data_); }

    bool operator==(const Value& other) const;

private:
    std::variant<std::monostate, bool, int64_t, double, std::string, std::shared_ptr<const List>,
                 std::shared_ptr<const Fields>>
        data_;
};

/// A JSON object that keeps its order. Look-up scans, so it suits a handful of keys.
class Fields {
public:
    using Entry = std::pair<std::string, Value>;

    Fields() = default;
    Fields(std::initializer_list<Entry> entries) : entries_(entries) {}

    const Value* find(std::string_view key) const;
    /// Null if the key is absent.
    const Value& operator[](std::string_view key) const;
    void set(std::string_view key, Value value);
    /// For a key known to be new.
    void append(std::string key, Value value) { entries_.emplace_back(std::move(key), std::move(value)); }
    void erase(std::string_view key);
    void reserve(size_t count) { entries_.reserve(count); }

    bool empty() const { return entries_.empty(); }
    size_t size() const { return entries_.size(); }
    auto begin() const { return entries_.begin(); }
    auto end() const { return entries_.end(); }
    bool operator==(const Fields&) const = default;

private:
    std::vector<Entry> entries_;
};

/// Empty where the value is of another kind.
const Fields& fieldsOf(const Value& value);
const Value::List& listOf(const Value& value);

/// Those of the keys that are there.
Fields pick(const Fields& fields, std::initializer_list<std::string_view> keys);
/// With `more` added, or put in place of what was there.
Fields merged(Fields fields, const Fields& more);

/// JSON on one line, with a space after each comma and colon.
std::string toJson(const Value& value);
/// With a line for each entry, down to `levels` deep. Lines after the first begin with `indent`.
std::string toJsonLines(const Value& value, int levels, const std::string& indent = "");
/// As `toJson`, but cut short if it would swamp a message.
std::string toBriefJson(const Value& value);
/// With quotes, backslashes and control characters escaped as in JSON.
std::string escape(std::string_view text);
/// Escaped and in double quotes: how messages show ids and file names.
std::string quote(std::string_view text);

}  // namespace sw
