#include "core/ops/quantized_form.h"

#include <cmath>

#include "core/ops/common.h"
#include "core/ops/quantization.h"
#include "core/ops/tflite_arithmetic.h"

namespace sw {
namespace {

using namespace ops;

bool isProduct(const NodeView& node) {
    return node.attrs.isInSchema("weight_scales");
}

/// The input whose type the result has. A product of float data gives floats, whatever its weights are.
const Fact* leadingOperand(const NodeView& node) {
    for (int port = 0; port < (isProduct(node) ? 1 : node.inputCount()); ++port)
        if (storageOf(node, port) == Stored::Quantized) return &node.fact(port);
    return nullptr;
}

/// The facts of a node's inputs, as the operator on floats sees them.
struct RealInputs {
    explicit RealInputs(const NodeView& node) {
        reals.reserve(node.inputCount());
        for (int port = 0; port < node.inputCount(); ++port) {
            if (storageOf(node, port) == Stored::AsItIs)
                facts.push_back(node.isWired(port) ? &node.fact(port) : nullptr);
            else
                facts.push_back(&reals.emplace_back(makeFact(DType::Float32, node.fact(port).shape)));
        }
    }

    std::vector<Fact> reals;
    std::vector<const Fact*> facts;
};

void checkWeightScales(const Rule& rule) {
    if (!isProduct(rule) || !rule.attrs.has("weight_scales")) return;
    rule.requireIntegers(1);
    rule.requireRankFrom(1, 2, "weights with a scale for each filter");
    if (rule.attrs.isInSchema("transposed") && rule.attrs.boolean("transposed") && rule.attrs["groups"] != 1)
        Rule::failAttribute("weight_scales",
                            R"(has "weight_scales", which a transposed convolution in groups cannot have)");
    if (rule.attrs.isWired("weight_scales")) {
        rule.requireFloat(rule.portOf("weight_scales"));
        requireFittingGrid(rule, 1, rule.portOf("weight_scales"), {filterAxisOf(rule)});
    } else if (const int64_t count = std::ssize(rule.attrs.reals("weight_scales")); count != 1) {
        rule.requireSize({1, filterAxisOf(rule)}, count, R"(its "weight_scales")");
    }
}

Fact storedResult(const Rule& rule, const Fact& operand, const Shape& shape) {
    if (!rule.attrs.has("output_scale")) return withShape(operand, shape);
    const int64_t zeroPoint = rule.attrs.integer("output_zero_point");
    if (!Number(zeroPoint).fits(operand.dtype))
        Rule::failAttribute("output_zero_point", R"(has {} for "output_zero_point", which {} cannot hold)", zeroPoint,
                            toString(operand.dtype));
    return makeFact(operand.dtype, shape, Quantization{rule.attrs.real("output_scale"), zeroPoint});
}

void validateQuantizedForm(const Rule& rule, const Operator& op) {
    for (const std::string_view name : {"output_scale", "weight_scales"}) {
        if (rule.attrs.isInSchema(name) && rule.attrs.has(name) && !rule.attrs.has("rounding_rule"))
            Rule::failAttribute(name, R"(has {}, but no "rounding_rule" to go with it)", quote(name));
    }
    if (!rule.attrs.has("rounding_rule")) return;
    if (op.layer.form && rule.attrs.has(op.layer.attribute) && rule.attrs[op.layer.attribute] != false)
        Rule::failAttribute("rounding_rule",
                            R"(owns its weights, which are floats, so it cannot have a "rounding_rule")");
    if (rule.attrs.isInSchema("weights_zero_point") && sumsBytes(rule.attrs))
        Rule::failAttribute("rounding_rule",
                            R"(has a zero point for plain integers, so it cannot have a "rounding_rule")");
    const auto scale = static_cast<float>(rule.attrs.has("output_scale") ? rule.attrs.real("output_scale") : 1);
    if (scale <= 0 || std::isinf(scale))
        Rule::failAttribute("output_scale", R"(needs a positive float32 for "output_scale")");
}

std::vector<Fact> inferQuantized(const Rule& rule, const Operator& op) {
    checkWeightScales(rule);
    const RealInputs inputs(rule);
    std::vector<Fact> results = op.infer(rule.withInputs(inputs.facts));
    const Fact* operand = leadingOperand(rule);
    if (!operand) {
        if (rule.attrs.has("output_scale")) rule.warnUnused("output_scale", "its data is not quantized");
        return results;
    }
    if (roundsAsTflite(rule.attrs) && !isExactAsTflite(op.name, rule))
        rule.warn({Code::Nonstandard,
                   "has no integer kernel here, so it computes in floats. TFLite's results may be a step away"});
    for (Fact& result : results)
        if (isFloat(result.dtype)) result = storedResult(rule, *operand, result.shape);
    return results;
}

Ref weightScalesOf(const Lowering& node) {
    if (node.attrs.isWired("weight_scales"))
        return node.input(node.portOf("weight_scales")).cast(DType::Float32).flat();
    if (node.attrs.has("weight_scales"))
        return node.builder.constant(toTensor(node.attrs["weight_scales"], DType::Float32));
    return node.builder.scalar(DType::Float32, node.fact(1).quantization->scale);
}

Ref realInput(const Lowering& node, int port) {
    const Ref stored = node.input(port);
    const Ref steps = stored.cast(DType::Float32);
    switch (storageOf(node, port)) {
        case Stored::AsItIs: return stored;
        case Stored::Weights: return steps * spreadOver(weightScalesOf(node), stored.dims(), {filterAxisOf(node)});
        case Stored::Bias: return steps * (weightScalesOf(node) * node.fact(0).quantization->scale);
        case Stored::Quantized: break;
    }
    const Ref scale = steps.like(node.fact(port).quantization->scale);
    return dequantized(stored, scale, node.builder.scalar(widened(stored.dtype()), node.realZero(port)));
}

std::vector<Ref> lowerThroughFloats(const Lowering& node, const Operator& op) {
    const RealInputs real(node);
    std::vector<std::optional<Ref>> inputs(node.inputCount());
    for (int port = 0; port < node.inputCount(); ++port)
        if (node.isWired(port)) inputs[port] = realInput(node, port);
    std::vector<Fact> results(node.results.begin(), node.results.end());
    for (Fact& result : results)
        if (result.quantization) result = makeFact(DType::Float32, result.shape);
    std::vector<Ref> values = op.lower({{node.attrs, real.facts, node.attachment}, node.builder, inputs, results});
    for (size_t port = 0; port < values.size(); ++port) {
        const Fact& result = node.results[port];
        if (!result.quantization) continue;
        values[port] = quantized(values[port], values[port].like(result.quantization->scale),
                                 node.builder.scalar(widened(result.dtype), result.quantization->zeroPoint),
                                 result.dtype, roundingOf(node.attrs));
    }
    return values;
}

}  // namespace

Operator withQuantizedForm(Operator op) {
    constexpr std::array<std::string_view, 3> products{"conv", "dense", "matmul"};
    constexpr std::array<std::string_view, 11> others{"eltwise",    "unary",   "clip",      "select",
                                                      "activation", "softmax", "normalize", "reduce",
                                                      "resize",     "top_k",   "concat"};
    const bool hasWeights = std::ranges::count(products, op.name) > 0;
    if (!hasWeights && std::ranges::count(others, op.name) == 0) return op;
    const auto plain = std::make_shared<const Operator>(op);
    op.attributes.push_back(roundingRuleAttribute(
        "Lets it take quantized tensors, and says how its result rounds. tflite computes in integers."));
    op.attributes.push_back(
        {"output_scale", AttributeType::Real, "The scale of that result. It is quantized as the data is if left out."});
    op.attributes.push_back(
        {"output_zero_point", AttributeType::Integer, "The zero point that goes with that scale.", 0});
    op.conditions.push_back({{"output_scale", "weight_scales"}, "rounding_rule"});
    op.conditions.push_back({{"output_zero_point"}, "output_scale"});
    if (hasWeights)
        op.attributes.push_back(
            wirable(Wiring::Data, {"weight_scales", AttributeType::Reals,
                                   "For weights of plain integers, a scale for each output channel."}));
    op.validate = [plain](const Rule& rule) {
        if (plain->validate) plain->validate(rule);
        validateQuantizedForm(rule, *plain);
    };
    op.infer = [plain](const Rule& rule) {
        return rule.attrs.has("rounding_rule") ? inferQuantized(rule, *plain) : plain->infer(rule);
    };
    op.lower = [plain](const Lowering& node) {
        if (!node.attrs.has("rounding_rule")) return plain->lower(node);
        const std::optional<Ref> exact = roundsAsTflite(node.attrs) ? lowerAsTflite(*plain, node) : std::nullopt;
        return exact ? std::vector{*exact} : lowerThroughFloats(node, *plain);
    };
    return op;
}

bool isInQuantizedForm(const CheckedNode& node) {
    return node.op && node.attrs.isInSchema("output_scale") && node.attrs.has("rounding_rule");
}

Stored storageOf(const NodeView& node, int port) {
    if (!node.isWired(port)) return Stored::AsItIs;
    if (node.fact(port).quantization) return Stored::Quantized;
    if (!isProduct(node) || port >= node.inputCount() - std::ssize(node.attrs.wired())) return Stored::AsItIs;
    if (port == 1 && node.attrs.has("weight_scales")) return Stored::Weights;
    const bool hasSteps = port == 2 && node.fact(0).quantization && storageOf(node, 1) != Stored::AsItIs;
    return hasSteps && isInteger(node.fact(2).dtype) ? Stored::Bias : Stored::AsItIs;
}

int filterAxisOf(const NodeView& node) {
    if (node.attrs.isInSchema("transposed")) return node.attrs.boolean("transposed") ? 1 : 0;
    return node.attrs.isInSchema("transpose_weights") && node.attrs.boolean("transpose_weights")
               ? 0
               : node.fact(1).rank() - 1;
}

}  // namespace sw
