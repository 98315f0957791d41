#include "app/pictures/value_text.h"

#include <QRegularExpression>
#include <cmath>

#include "app/pictures/qt_text.h"
#include "core/io/json.h"
#include "core/ops/operator.h"
#include "core/tensor/error.h"

namespace sw {

QString valueText(const Value& value) {
    if (value.isNull()) return {};
    return toQString(value.isText() ? value.text() : toJson(value));
}

Value parseItem(const QString& text) {
    const QString item = text.trimmed();
    if (item.isEmpty() || item == "?") return {};
    if (item == "true" || item == "false") return item == "true";
    bool isNumber = false;
    if (const qlonglong whole = item.toLongLong(&isNumber); isNumber) return whole;
    if (const double real = item.toDouble(&isNumber); isNumber && std::isfinite(real)) return real;
    return item.toStdString();
}

Value parseValue(const QString& text, const AttributeSpec& spec) {
    const QString trimmed = text.trimmed();
    if (trimmed.isEmpty()) return {};
    if (spec.type == AttributeType::Path || spec.type == AttributeType::Text || spec.type == AttributeType::Block)
        return trimmed.toStdString();
    for (const std::string_view word : spec.words)
        if (trimmed.compare(toQString(word), Qt::CaseInsensitive) == 0) return word;
    if (trimmed.contains('[') || trimmed.contains('{') || trimmed.contains('"')) {
        try {
            return parseJson(trimmed.toStdString());
        } catch (const Error&) {
            return trimmed.toStdString();
        }
    }
    // The spaces within an expression part nothing.
    static const QRegularExpression spacedSign(R"(\s*([*/%+=])\s*|\s+(-)\s+)");
    static const QRegularExpression separator(R"([\s,×]+|(?<=\d)x(?=\d)|\bx\b(?=\s)(?<=\sx))");
    // As in "batchx3x32x32", where the first size is a name.
    static const QRegularExpression firstOfShape(R"(^([^\s,×]+?)x(?=\d+x\d))");
    // "batchx12" and "Nx12" are two sizes, but "max12" is a name.
    static const QRegularExpression firstOfTwo(R"(^(batch|[A-Za-z])x(?=\d+$))");
    QString listed = trimmed;
    listed.replace(spacedSign, "\\1\\2").replace(firstOfShape, "\\1 ");
    if (spec.type == AttributeType::Sizes) listed.replace(firstOfTwo, "\\1 ");
    if (trimmed.startsWith('(') && trimmed.endsWith(')') && trimmed.contains(',')) listed = listed.sliced(1).chopped(1);
    Value::List items;
    for (const QString& item : listed.split(separator, Qt::SkipEmptyParts)) items.push_back(parseItem(item));
    const bool takesOne =
        spec.type == AttributeType::Integer || spec.type == AttributeType::Real || spec.type == AttributeType::Factor;
    if (takesOne && items.size() == 1) return items.front();
    if (spec.type != AttributeType::Pairs || items.size() % 2 != 0) return items;
    Value::List pairs;
    for (size_t k = 0; k < items.size(); k += 2) pairs.emplace_back(Value::List{items[k], items[k + 1]});
    return pairs;
}

Shape parseShape(const QString& text) {
    std::vector<AttributeSpec> specs = findOperator("input")->attributes;
    std::erase_if(specs, [](const AttributeSpec& spec) { return spec.type != AttributeType::Sizes; });
    const QString bare = QString(text).remove(QRegularExpression(R"([\[\]"'])"));
    const Value typed = parseValue(bare, specs[0]);
    Value::List sizes = listOf(typed);
    // As other tools write a size that is free.
    std::ranges::replace_if(
        sizes, [](const Value& size) { return size == -1 || size == "None" || size == "null"; }, Value());
    std::vector<Problem> problems;
    const Attributes attrs(specs, {{"shape", sizes}}, problems);
    if (!typed.isList() || !problems.empty())
        throw Error("{} is no shape. Give a whole number or a name for each axis, as in batch,3,224,224",
                    quote(text.toStdString()));
    return attrs.shape("shape");
}

std::vector<Value> starterLists(const AttributeSpec& spec) {
    const Value one = std::max<int64_t>(spec.minimum, 1);
    std::vector<Value> entries{one};
    if (spec.type == AttributeType::Pairs) entries = {Value(Value::List(2, Value(0)))};
    if (spec.type == AttributeType::IntegerLists) {
        entries.clear();
        for (size_t rank = 1; rank <= maxRank; ++rank) entries.emplace_back(Value::List(rank, one));
    }
    std::vector<Value> lists;
    for (size_t length = 1; length <= maxRank; ++length)
        for (const Value& entry : entries) lists.emplace_back(Value::List(length, entry));
    return lists;
}

}  // namespace sw
