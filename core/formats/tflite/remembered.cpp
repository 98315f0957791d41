#include "core/formats/tflite/remembered.h"

#include <cmath>

#include "core/io/hash.h"
#include "core/ops/constants.h"
#include "core/ops/quantization.h"

namespace sw::tflite {
namespace {

/// The names of an operator's own blocks may change. A subgraph is written by itself, so only its name counts.
Value meaningOf(const Node& node, const Scope& scope) {
    Fields attrs = node.attrs;
    const Operator* op = findOperator(node.op);
    for (const std::string_view name :
         op&& usesBlocks(op->role) ? blockAttributesOf(*op) : std::vector<std::string_view>()) {
        const Block* block = attrs[name].isText() ? scope.blocks->find(attrs[name].text()) : nullptr;
        if (!block || block->graph->extras().find(extrasKey)) continue;
        Value::List nodes;
        for (const NodePtr& inner : block->graph->nodes()) {
            nodes.insert(nodes.end(), {inner->id, meaningOf(*inner, scope)});
            for (const Wire& wire : inner->inputs) nodes.insert(nodes.end(), {wire.node, wire.port});
        }
        attrs.set(name, std::move(nodes));
    }
    return Value::List{node.op, std::move(attrs)};
}

}  // namespace

std::optional<Quantization> quantizationOf(const TensorEntry& tensor) {
    const Scales& scales = tensor.scales;
    if (!tensor.dtype() || !ops::isQuantizable(*tensor.dtype()) || scales.steps.size() != 1 ||
        !std::isfinite(scales.steps[0]) || scales.steps[0] <= 0 || !Number(scales.zeroPoints[0]).fits(*tensor.dtype()))
        return std::nullopt;
    return Quantization{elementValue(scales.steps[0], DType::Float32).real(), scales.zeroPoints[0]};
}

Fields scalesFields(const Scales& scales) {
    if (scales.steps.empty()) return {};
    Value::List steps;
    for (const float step : scales.steps) steps.push_back(elementValue(step, DType::Float32));
    return {{"scales", steps}, {"zero_points", scales.zeroPoints}, {"axis", scales.axis}};
}

Scales scalesFrom(const Fields& fields) {
    if (!fields.find("scales")) return {};
    Scales scales{{}, integersOf(fields["zero_points"]), fields["axis"].integer()};
    for (const Value& step : fields["scales"].list()) scales.steps.push_back(toNumber(step).as<float>());
    return scales;
}

Fields tensorFields(const TensorEntry& tensor) {
    Fields fields =
        merged({{"name", tensor.name}, {"dtype", tensor.type}, {"shape", tensor.shape}}, scalesFields(tensor.scales));
    if (tensor.data) fields.append("values", elementValues(*tensor.data));
    return fields;
}

TensorEntry tensorFrom(const Fields& fields) {
    TensorEntry tensor{.name = fields["name"].text(),
                       .type = fields["dtype"].text(),
                       .shape = integersOf(fields["shape"]),
                       .scales = scalesFrom(fields),
                       .isVariable = fields.find("variable") != nullptr};
    if (fields.find("values") && tensor.dtype()) tensor.data = toTensor(fields["values"], *tensor.dtype());
    return tensor;
}

std::string digestOf(const Node& node, std::span<const Fact* const> inputs, const Scope& scope, bool hasState) {
    Value::List parts{meaningOf(node, scope)};
    for (const Fact* input : inputs) {
        Dims sizes;
        for (const Size& size : input ? input->shape : Shape())
            sizes.push_back(hasState && size.isNumber() ? size.number() : 1);
        parts.emplace_back(sizes);
    }
    return fmt::format("{:016x}", hashOf(toJson(parts)));
}

const Fields& originalOf(const NodeAt& at) {
    static const Fields edited;
    const Fields& original = fieldsOf(rememberedOf(at.node().extras)["original"]);
    const bool isAsImported =
        !original.empty() && at.checked().isSound() &&
        original["digest"] == digestOf(at.node(), at.inputFacts(), at.inference.scope(), original.find("has_state"));
    return isAsImported ? original : edited;
}

}  // namespace sw::tflite
