#include "core/formats/onnx/remembered.h"

#include <fmt/core.h>

#include "core/ops/attributes.h"

namespace sw::onnx {
namespace {

Fields typeFields(const Fact& fact) {
    return {{"dtype", fact.typeName()}, {"shape", toValue(fact.shape)}};
}

std::string typeText(const Fact& fact) {
    return fmt::format("{} {}", fact.typeName(), toString(fact.shape));
}

}  // namespace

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

std::string usualTensorName(const std::string& id, int port) {
    return port == 0 ? id : id + ":" + std::to_string(port);
}

Fields rememberDeclaration(Fields declaration, const Fact* fact) {
    declaration.erase("name");
    if (!fact) return declaration;
    if (pick(declaration, {"dtype", "shape"}) == typeFields(*fact)) {
        declaration.erase("dtype");
        declaration.erase("shape");
    } else {
        declaration.set("inferred", typeText(*fact));
    }
    return declaration;
}

Fields declare(const std::string& name, Fields remembered, const Fact* fact) {
    remembered.set("name", name);
    return !fact || remembered["inferred"] == typeText(*fact) ? remembered
                                                              : merged(std::move(remembered), typeFields(*fact));
}

}  // namespace sw::onnx
