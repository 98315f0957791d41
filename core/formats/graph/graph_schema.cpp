#include "core/formats/graph/graph_schema.h"

#include "core/formats/graph/graph_file.h"
#include "core/ops/operator.h"

namespace sw {
namespace {

Fields ofType(std::string_view type) {
    return {{"type", type}};
}

Fields arrayOf(const Fields& items) {
    return {{"type", "array"}, {"items", items}};
}

Fields pairOf(const Fields& first, const Fields& second) {
    return {{"type", "array"}, {"items", Value::List{first, second}}, {"minItems", 2}, {"maxItems", 2}};
}

Fields anyOf(const Value::List& choices) {
    return {{"anyOf", choices}};
}

Fields valueSchema(const AttributeSpec& spec) {
    // Text is an expression in the params.
    Fields integer{{"type", Value::List{"integer", "string"}}};
    if (spec.minimum >= 0) integer.append("minimum", spec.minimum);
    const Fields number{{"type", Value::List{"number", "string"}}};
    const Fields words{{"enum", spec.words}};
    const auto orWords = [&](const Fields& schema) { return spec.words.empty() ? schema : anyOf({schema, words}); };
    switch (spec.type) {
        case AttributeType::Bool: return ofType("boolean");
        case AttributeType::Integer: return orWords(integer);
        case AttributeType::Real: return orWords(number);
        case AttributeType::Choice: return {{"enum", spec.words}};
        case AttributeType::Choices: return arrayOf(words);
        case AttributeType::Params: return {{"type", "object"}, {"additionalProperties", number}};
        case AttributeType::Block:
        case AttributeType::Text:
        case AttributeType::Path: return ofType("string");
        case AttributeType::Integers: return orWords(arrayOf(integer));
        case AttributeType::Reals: return orWords(arrayOf(number));
        case AttributeType::Pairs: return orWords(arrayOf(pairOf(integer, integer)));
        case AttributeType::IntegerLists: return arrayOf(arrayOf(integer));
        case AttributeType::Sizes: return orWords(arrayOf(anyOf({integer, ofType("null")})));
        case AttributeType::Elements:
            return arrayOf(anyOf({number, ofType("boolean"), Fields{{"enum", Value::List{"nan", "inf", "-inf"}}}}));
        case AttributeType::TensorTypes: return arrayOf(anyOf({ofType("object"), ofType("null")}));
        case AttributeType::Factor: return anyOf({number, arrayOf(number), words});
        case AttributeType::Factors: break;
    }
    return arrayOf(anyOf({number, arrayOf(number), words}));
}

Fields operatorSchema(const Operator& op) {
    Fields properties;
    Value::List required;
    for (const AttributeSpec& spec : op.attributes) {
        Fields schema = valueSchema(spec);
        schema.append("description", spec.help);
        if (!spec.fallback.isNull()) schema.append("default", spec.fallback);
        properties.append(std::string(spec.name), std::move(schema));
        // An input in a block needs none.
        if (spec.required && op.role != Role::Input) required.emplace_back(spec.name);
    }
    const Fields attrs{{"properties", properties}, {"required", required}, {"additionalProperties", false}};
    Fields then{{"description", op.help}, {"properties", Fields{{"attrs", attrs}}}};
    if (!required.empty()) then.append("required", Value::List{"attrs"});
    return {{"if", Fields{{"properties", Fields{{"op", Fields{{"const", op.name}}}}}}}, {"then", then}};
}

Fields nodeSchema() {
    Value::List names;
    Value::List operators;
    for (const Operator& op : allOperators()) {
        names.emplace_back(op.name);
        operators.emplace_back(operatorSchema(op));
    }
    const Fields id{{"type", "string"}, {"minLength", 1}};
    const Fields wire = anyOf({id, pairOf(id, {{"type", "integer"}, {"minimum", 0}}), ofType("null")});
    return {
        {"type", "object"},
        {"required", Value::List{"id", "op"}},
        {"properties",
         Fields{{"id", id}, {"op", Fields{{"enum", names}}}, {"inputs", arrayOf(wire)}, {"attrs", ofType("object")}}},
        {"allOf", operators}};
}

}  // namespace

std::string graphJsonSchema() {
    const Fields body{{"params", Fields{{"type", "object"}, {"additionalProperties", ofType("number")}}},
                      {"nodes", arrayOf({{"$ref", "#/definitions/node"}})},
                      {"editor", ofType("object")}};
    const Fields block{{"type", "object"}, {"required", Value::List{"nodes"}}, {"properties", body}};
    const Fields properties = merged({{"shapewire", Fields{{"const", graphFormatVersion}}},
                                      {"blocks", Fields{{"type", "object"}, {"additionalProperties", block}}},
                                      {"weights", ofType("string")},
                                      {"labels", arrayOf(ofType("string"))},
                                      {"opset", ofType("integer")}},
                                     body);
    const Fields schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                        {"title", "Shapewire graph"},
                        {"type", "object"},
                        {"required", Value::List{"shapewire", "nodes"}},
                        {"properties", properties},
                        {"definitions", Fields{{"node", nodeSchema()}}}};
    return toJsonLines(schema, 4) + "\n";
}

}  // namespace sw
