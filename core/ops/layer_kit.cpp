#include "core/ops/layer_kit.h"

#include <cmath>

namespace sw::ops {

Operator withLayer(Operator op, LayerRules layer) {
    op.attributes.push_back({"allow_untrained", AttributeType::Bool,
                             "Where the trained weights do not serve this layer, seeds it, with a warning.", false});
    layer.attributes.emplace_back("allow_untrained");
    if (!layer.attribute.empty()) op.conditions.push_back({layer.attributes, layer.attribute});
    op.layer = std::move(layer);
    return op;
}

AttributeSpec outputsAttribute(std::string_view name, std::string_view help) {
    return {.name = name, .type = AttributeType::Integer, .help = help, .words = {"same"}, .minimum = 1};
}

int64_t outputsOf(const Attributes& attrs, std::string_view name, int64_t inputs) {
    return attrs.is(name, "same") ? inputs : attrs.integer(name);
}

AttributeSpec useBiasAttribute() {
    return {"use_bias", AttributeType::Bool, "Whether a layer that owns its weights also owns a bias.", true};
}

AttributeSpec learnedAttribute(std::string_view help) {
    return {"learned", AttributeType::Bool, help, false};
}

int64_t fixedSize(const Rule& rule, PortAxis at, std::string_view what) {
    const Shape& shape = rule.input(at.port).shape;
    if (!shape[at.axis].isNumber() || shape[at.axis] == 0)
        Rule::failAtSize(Code::ShapeMismatch, at,
                         "needs a fixed number of {} to size its weights, but axis {} of {} is {}", what, at.axis,
                         toString(shape), toString(shape[at.axis]));
    return shape[at.axis].number();
}

void requireDefaults(const Rule& rule, const Operator& op, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        const Value& usual = std::ranges::find(op.attributes, name, &AttributeSpec::name)->fallback;
        const Value& given = rule.attrs[name];
        if (usual.isNumber() && given.isNumber() ? usual.real() != given.real() : usual != given)
            Rule::failAttribute(name, "owns its weights, and such a layer has no {}", quote(name));
    }
}

Fields givenAttributes(const Attributes& attrs, std::initializer_list<std::string_view> names) {
    Fields given;
    for (const std::string_view name : names)
        if (attrs.has(name)) given.set(name, attrs[name]);
    return given;
}

Weight productWeight(std::string name, Dims dims, int64_t terms) {
    return {std::move(name), std::move(dims), 0, std::sqrt(6 / static_cast<double>(std::max<int64_t>(terms, 1)))};
}

Wire addLinear(WiredForm& form, const Wire& data, const Wire& weight, const Wire& bias, const Fields& attrs) {
    return form.steps.add("dense", "dense", {data, weight, bias}, merged(attrs, {{"transpose_weights", true}}));
}

}  // namespace sw::ops
