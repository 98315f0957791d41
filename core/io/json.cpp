#include "core/io/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/json_mistakes.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

/// Builds a Value from the parser's events. The library's own ordered object would take quadratic time.
class ValueReader : public nlohmann::json::json_sax_t {
public:
    explicit ValueReader(std::string_view text) : text_(text) {}

    Value take() { return std::move(root_); }

    bool null() override { return add({}); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(int64_t value) override { return add(value); }
    bool number_unsigned(uint64_t value) override {
        return value > INT64_MAX ? add(static_cast<double>(value)) : add(value);
    }
    bool number_float(double value, const std::string&) override { return add(value); }
    bool string(std::string& value) override { return add(std::move(value)); }
    bool binary(binary_t&) override { return false; }

    bool start_object(size_t) override { return open(true); }
    bool start_array(size_t) override { return open(false); }

    bool key(std::string& key) override {
        open_.back().key = std::move(key);
        return true;
    }

    bool end_object() override {
        Fields fields = std::move(open_.back().fields);
        open_.pop_back();
        rejectRepeatedKeys(fields);
        return add(std::move(fields));
    }

    bool end_array() override {
        Value::List list = std::move(open_.back().list);
        open_.pop_back();
        return add(std::move(list));
    }

    bool parse_error(size_t read, const std::string&, const nlohmann::json::exception& error) override {
        if (const auto mistake = describeJsonMistake(text_, read)) throw Error("{}", *mistake);
        const std::string_view text = error.what();
        // Past the library's own tag. It may quote a long stretch of the file.
        throw Error("{}", toValidUtf8(text.substr(text.find(' ') + 1, 300)));
    }

private:
    struct Container {
        bool isObject = false;
        Value::List list;
        Fields fields;
        std::string key;
    };

    static void rejectRepeatedKeys(const Fields& fields) {
        std::vector<std::string_view> keys;
        keys.reserve(fields.size());
        for (const auto& entry : fields) keys.push_back(entry.first);
        std::ranges::sort(keys);
        const auto twin = std::ranges::adjacent_find(keys);
        if (twin != keys.end()) throw Error("the key {} stands twice in {}", quote(*twin), toBriefJson(fields));
    }

    bool open(bool isObject) {
        if (open_.size() == maxJsonDepth) throw Error("it is nested more than {} levels deep", maxJsonDepth);
        // Most hold a few entries, and growing to that from one takes a tenth of the time of reading.
        constexpr size_t few = 4;
        Container& opened = open_.emplace_back(Container{isObject});
        if (isObject)
            opened.fields.reserve(few);
        else
            opened.list.reserve(few);
        return true;
    }

    bool add(Value value) {
        if (open_.empty()) {
            root_ = std::move(value);
        } else if (open_.back().isObject) {
            open_.back().fields.append(std::move(open_.back().key), std::move(value));
        } else {
            open_.back().list.push_back(std::move(value));
        }
        return true;
    }

    std::string_view text_;
    std::vector<Container> open_;
    Value root_;
};

}  // namespace

Value parseJson(std::string_view text) {
    ValueReader reader(text);
    nlohmann::json::sax_parse(text, &reader, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return reader.take();
}

std::string toValidUtf8(std::string_view text) {
    using nlohmann::json;
    return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace sw
