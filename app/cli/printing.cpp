#include "app/cli/printing.h"

#include <fmt/core.h>

#include <mutex>
#include <set>
#include "core/io/json.h"
#include "core/ops/attributes.h"

#include "core/ops/constants.h"

namespace sw::cli {

void printJson(const Fields& object) {
    fmt::print("{}\n", toValidUtf8(toJson(object)));
}

Value numberOrWord(double number) {
    return elementValue(number, DType::Float64);
}

void printRemark(std::string_view kind, std::string_view text) {
    fmt::print(stderr, "{}: {}\n", kind, text);
}

void printWarning(const std::string& text) {
    static std::mutex mutex;
    static std::set<std::string> printed;
    const std::scoped_lock lock(mutex);
    if (printed.insert(text).second) printRemark("warning", text);
}

void printTable(const std::vector<Row>& rows, size_t textColumns) {
    constexpr size_t widestColumn = 48;  // One long name should not push every row apart.
    std::vector<size_t> widths(rows[0].size());
    for (const Row& row : rows) {
        for (size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], std::min(row[k].size(), widestColumn));
    }
    for (const Row& row : rows) {
        std::string line;
        for (size_t k = 0; k < row.size(); ++k) {
            // A column without a heading holds remarks.
            line += k < textColumns || rows[0][k].empty() ? fmt::format("{:{}}  ", row[k], widths[k])
                                                          : fmt::format("{:>{}}  ", row[k], widths[k]);
        }
        fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
    }
}

Fields toFields(const TensorType& type) {
    if (type.items)
        return {{"dtype", type.items->isOptional ? "optional" : "sequence"},
                {"shape", type.items->common ? toValue(*type.items->common) : Value()},
                {"item_dtype", type.typeName()}};
    Fields fields{{"dtype", type.typeName()}, {"shape", toValue(type.shape)}};
    if (type.quantization) {
        fields.append("scale", type.quantization->scale);
        fields.append("zero_point", type.quantization->zeroPoint);
    }
    return fields;
}

}  // namespace sw::cli
