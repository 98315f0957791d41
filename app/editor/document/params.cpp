#include "app/editor/document/params.h"

#include <QRegularExpression>

#include <algorithm>

#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/graph/edits.h"
#include "core/ops/expression.h"
#include "core/ops/spelling.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

bool isParamName(const QString& text) {
    static const QRegularExpression name(R"(^[\p{L}_][\p{L}\d_]*$)");
    return name.match(text).hasMatch() && text != "nan" && text != "inf";
}

Value withNameReplaced(const Value& value, const std::string& name, const std::string& replacement) {
    if (value.isList()) {
        Value::List items;
        for (const Value& item : value.list()) items.push_back(withNameReplaced(item, name, replacement));
        return items;
    }
    if (value.isFields()) {
        Fields entries;
        for (const auto& [key, item] : value.fields()) entries.append(key, withNameReplaced(item, name, replacement));
        return entries;
    }
    if (!value.isText() || !mentionsParam(value.text(), {{name, 0}})) return value;
    const std::string& text = value.text();
    std::string changed;
    size_t copied = 0;
    for (const std::string_view token : tokensOf(text)) {
        if (token != name) continue;
        const size_t at = token.data() - text.data();
        changed += text.substr(copied, at - copied) + replacement;
        copied = at + token.size();
    }
    changed += text.substr(copied);
    try {
        return evaluateExpression(changed, {});
    } catch (const Error&) {
        return changed;  // Other params are left in it.
    }
}

Node withParamReplaced(const Node& original, const CheckedNode& checked, const std::string& name,
                       const std::string& replacement) {
    Node node = original;
    // A word or a file's name reads as it is written, and an expression does not.
    for (const auto& [attribute, value] : original.attrs)
        if (checked.op && checked.attrs.isInSchema(attribute) && checked.attrs[attribute] != value)
            node.attrs.set(attribute, withNameReplaced(value, name, replacement));
    return node;
}

/// `newName` is empty where the param goes.
void replaceParam(Document& document, const QString& what, const std::string& name, const std::string& newName) {
    const Graph& graph = document.graph();
    const Value& number = graph.params()[name];
    const std::string replacement = !newName.empty()                         ? newName
                                    : number.isNumber() && number.real() < 0 ? "(" + toJson(number) + ")"
                                                                             : toJson(number);
    const auto renamedIn = [&](const Fields& params) {
        Fields renamed;
        for (const auto& [key, value] : params)
            if (key != name || !newName.empty()) renamed.append(key == name ? newName : key, value);
        return renamed;
    };
    Patch patch{{Patch::SetParams{renamedIn(graph.params())}}};
    for (const Slot slot : graph.nodeSlots()) {
        Node node = withParamReplaced(*graph.node(slot), document.inference().checked(slot), name, replacement);
        if (node.attrs != graph.node(slot)->attrs) patch.put(std::move(node));
    }
    const std::optional<std::string> block = document.block();
    if (!block) {
        document.edit(what, std::move(patch));
        return;
    }
    // Its uses lie outside it, so this is an edit of the whole model.
    const Location here = document.location();
    document.goTo({});
    document.edit(
        what, inEveryGraph(document.model(), [&](const Graph& each, const std::string& within) {
            Patch edits = within == *block ? patch : Patch();
            for (const NodePtr& node : each.nodes())
                if (node->attrs["name"] == *block && fieldsOf(node->attrs["params"]).find(name))
                    edits.append(setAttribute(each, node->id, "params", renamedIn(node->attrs["params"].fields())));
            return edits;
        }));
    document.goTo(here);
}

}  // namespace

Value withNewParams(const Value& typed, const Value& former, const AttributeSpec& spec, Fields& params) {
    if (typed.isList()) {
        Value::List items;
        const bool isAlike = listOf(former).size() == typed.list().size();
        for (const Value& item : typed.list())
            items.push_back(withNewParams(item, isAlike ? former.list()[items.size()] : Value(), spec, params));
        return items;
    }
    if (typed.isFields()) {
        Fields entries;
        for (const auto& [key, item] : typed.fields())
            entries.append(key, withNewParams(item, fieldsOf(former)[key], spec, params));
        return entries;
    }
    using enum AttributeType;
    if (!typed.isText() || std::ranges::count(std::array{Choice, Choices, Text, Path, Block}, spec.type) > 0)
        return typed;
    const QString name = toQString(typed.text()).section('=', 0, 0).trimmed();
    const bool isAssigned = typed.text().find('=') != std::string::npos;
    const Value value = isAssigned ? parseItem(toQString(typed.text()).section('=', 1)) : former;
    // A name by itself may be a slip, or among sizes a size that is left free.
    const auto isMeant = [&](std::string_view word) { return isLikelySlip(name.toStdString(), word); };
    const bool isOther = std::ranges::any_of(spec.words, isMeant) ||
                         std::ranges::any_of(params, isMeant, &Fields::Entry::first) || spec.type == Sizes;
    if (!isParamName(name) || !value.isNumber() || (!isAssigned && (isOther || params.find(name.toStdString()))))
        return typed;
    params.set(name.toStdString(), value);
    return name.toStdString();
}

std::string freshParamName(const Fields& params, const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; params.find(name); ++number) name = wanted + "_" + std::to_string(number);
    return name;
}

void setParam(Document& document, const std::string& name, const Value& value) {
    if (document.graph().params()[name] != value)
        document.edit("Set " + toQString(name),
                      {{Patch::SetParams{merged(document.graph().params(), {{name, value}})}}});
}

void renameParam(Document& document, const std::string& name, const std::string& newName) {
    if (newName == name) return;
    if (!isParamName(toQString(newName))) throw Error("A param's name is made of letters, digits and underscores.");
    if (document.graph().params().find(newName)) throw Error("There is a param {} already.", quote(newName));
    replaceParam(document, "Rename a Param", name, newName);
}

void removeParam(Document& document, const std::string& name) {
    replaceParam(document, "Remove a Param", name, "");
}

}  // namespace sw::editor
