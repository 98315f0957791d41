#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferCast(const Rule& rule) {
    rule.requireUnquantized(0);
    Fact result = makeFact(rule.attrs.dtype("dtype"), rule.input(0).shape);
    if (result.dtype == DType::Int32 || result.dtype == DType::Int64) result.elements = rule.input(0).elements;
    return {result};
}

/// A wired scale or zero point is one value, or one for each position along the axis.
void checkWiredQuantization(const Rule& rule, DType stored) {
    for (std::string_view name : {"scale", "zero_point"}) {
        if (!rule.attrs.isWired(name)) continue;
        const int port = rule.portOf(name);
        if (name == "scale") {
            rule.requireFloat(port);
        } else if (rule.input(port).dtype != stored) {
            Rule::fail(Code::DTypeMismatch, {port}, "needs {} for its zero point, not {}", toString(stored),
                       toString(rule.input(port).dtype));
        }
        if (rule.input(port).rank() == 0 || rule.input(port).shape == Shape{1}) continue;
        rule.requireRank(port, 1, "values along an axis");
        rule.requireEqualSizes({0, rule.axis("axis", rule.input(0).rank())}, {port, 0},
                               "has quantization that does not fit its axis",
                               "It needs one value, or one for each position.");
    }
}

Ref quantizationOperand(const Lowering& node, std::string_view name, DType dtype) {
    if (!node.attrs.isWired(name) || node.input(node.portOf(name)).count() == 1) return node.scalar(name, dtype);
    const int rank = node.input(0).rank();
    return node.input(node.portOf(name)).cast(dtype).alongAxis(node.axis("axis", rank), rank);
}

std::vector<Fact> inferQuantize(const Rule& rule) {
    rule.requireFloat(0);
    checkWiredQuantization(rule, rule.attrs.dtype("dtype"));
    return {makeFact(rule.attrs.dtype("dtype"), rule.input(0).shape, quantizationOf(rule.attrs))};
}

std::vector<Ref> lowerQuantize(const Lowering& node) {
    const DType stored = node.resultType();
    const Ref steps =
        prim::map(ScalarOp::RoundEven, {node.input(0).widen() / quantizationOperand(node, "scale", DType::Float32)});
    // The zero point is added to integers, after the cast has turned NaN into 0. Far values are cut so as not to wrap.
    const Ref shifted =
        minimum(maximum(steps, -512), 512).cast(DType::Int32) + quantizationOperand(node, "zero_point", DType::Int32);
    return {minimum(maximum(shifted, lowestInteger(stored)), highestInteger(stored)).cast(stored)};
}

std::vector<Fact> inferDequantize(const Rule& rule) {
    const Fact& data = rule.input(0);
    if (!rule.attrs.has("scale")) {
        if (!data.quantization) {
            Rule::fail(Code::DTypeMismatch, {0}, R"(needs a quantized tensor or a "scale", but is given plain {})",
                       toString(data.dtype));
        }
        if (rule.attrs["zero_point"] != 0)
            Rule::failAttribute("zero_point", R"(has a "zero_point", but no "scale" to go with it)");
        return {makeFact(DType::Float32, data.shape)};
    }
    if (data.quantization) Rule::failAttribute("scale", R"(has a "scale", but its input is quantized and has its own)");
    if (widened(data.dtype) != DType::Int32)
        Rule::fail(Code::DTypeMismatch, {0}, "needs int8, uint8 or int32, not {}", toString(data.dtype));
    checkWiredQuantization(rule, data.dtype);
    return {
        makeFact(rule.attrs.isWired("scale") ? rule.input(rule.portOf("scale")).dtype : DType::Float32, data.shape)};
}

std::vector<Ref> lowerDequantize(const Lowering& node) {
    const Ref stored = node.input(0).widen();
    if (const auto& own = node.fact(0).quantization)
        return {(stored - own->zeroPoint).cast(DType::Float32) * own->scale};
    const Ref steps = (stored - quantizationOperand(node, "zero_point", DType::Int32)).cast(DType::Float32);
    return {(steps * quantizationOperand(node, "scale", DType::Float32)).cast(node.resultType())};
}

std::vector<AttributeSpec> quantizationAttributes(AttributeSpec scale, std::string_view scaleHelp) {
    scale.help = scaleHelp;
    return {wirable(Wiring::Data, std::move(scale)),
            wirable(Wiring::Data, zeroPointAttribute()),
            {"axis", AttributeType::Integer,
             "The axis along which a wired scale and zero point run, if they are vectors.", 1}};
}

std::vector<AttributeSpec> quantizeAttributes() {
    auto attributes = quantizationAttributes(
        scaleAttribute(true), "The size of a step. If it or the zero point is wired, the result is plain integers.");
    attributes.insert(attributes.begin(),
                      dtypeAttribute("The type of the result.", std::array{DType::UInt8, DType::Int8}));
    return attributes;
}

std::string quantizeCaption(const Attributes& attrs) {
    return attrs.word("dtype") + (attrs.isWired("scale") ? "" : fmt::format(" ×{:.3g}", attrs.real("scale")));
}

}  // namespace

Operator cast() {
    return {.name = "cast",
            .family = Family::Type,
            .help = "Converts to another type. Floats truncate and saturate, and integers wrap.",
            .aliases = "convert astype",
            .inputs = {{{"data"}}},
            .attributes = {dtypeAttribute("The type of the result.")},
            .infer = inferCast,
            .lower = [](const Lowering& node) { return std::vector{node.input(0).cast(node.resultType())}; },
            .caption = [](const Attributes& attrs) { return "to " + attrs.word("dtype"); },
            .start =
                [](const Fact* input) {
                    return Starter{{{"dtype", input && input->dtype == DType::Float32 ? "float16" : "float32"}}};
                }};
}

Operator quantize() {
    return {.name = "quantize",
            .family = Family::Type,
            .help = "Stores floats as 8-bit steps of a scale, rounding halves to even.",
            .aliases = "qasymm8",
            .inputs = {{{"data"}}},
            .attributes = quantizeAttributes(),
            .validate = validateQuantization,
            .infer = inferQuantize,
            .lower = lowerQuantize,
            .caption = quantizeCaption,
            .start = [](const Fact*) { return Starter{{{"dtype", "uint8"}, {"scale", 0.004}}}; },
            .work = workOf(2)};
}

Operator dequantize() {
    return {.name = "dequantize",
            .family = Family::Type,
            .help = "The floats that a quantized tensor stands for.",
            .inputs = {{{"data"}}},
            .attributes = quantizationAttributes(
                scaleAttribute(false), "The size of a step, for plain integers. A quantized tensor has its own."),
            .infer = inferDequantize,
            .lower = lowerDequantize,
            .work = workOf(2)};
}

}  // namespace sw::ops
