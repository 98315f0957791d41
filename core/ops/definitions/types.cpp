#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferCast(const Rule& rule) {
    rule.requireUnquantized(0);
    return {makeFact(rule.attrs.dtype("dtype"), rule.input(0).shape)};
}

std::vector<Fact> inferQuantize(const Rule& rule) {
    rule.requireFloat(0);
    return {makeFact(rule.attrs.dtype("dtype"), rule.input(0).shape, quantizationOf(rule.attrs))};
}

std::vector<Ref> lowerQuantize(const Lowering& node) {
    const auto [scale, zeroPoint] = *node.results[0].quantization;
    const DType stored = node.resultType();
    // The zero point is added to integers, after the cast has turned NaN into 0.
    const Ref steps = prim::map(ScalarOp::RoundEven, {node.input(0).widen() / scale}).cast(DType::Int32);
    const Ref clamped = minimum(maximum(steps, lowestInteger(stored) - zeroPoint), highestInteger(stored) - zeroPoint);
    return {(clamped + zeroPoint).cast(stored)};
}

std::vector<Fact> inferDequantize(const Rule& rule) {
    if (!rule.input(0).quantization) {
        Rule::fail(Code::DTypeMismatch, {0}, "needs a quantized tensor, but is given plain {}",
                   toString(rule.input(0).dtype));
    }
    return {makeFact(DType::Float32, rule.input(0).shape)};
}

std::vector<Ref> lowerDequantize(const Lowering& node) {
    const auto [scale, zeroPoint] = *node.fact(0).quantization;
    return {(node.input(0).cast(DType::Float32) - zeroPoint) * scale};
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
    return {
        .name = "quantize",
        .family = Family::Type,
        .help = "Stores floats as 8-bit steps of a scale, rounding halves to even.",
        .aliases = "qasymm8",
        .inputs = {{{"data"}}},
        .attributes = {dtypeAttribute("The type of the result.", std::array{DType::UInt8, DType::Int8}),
                       scaleAttribute(true), zeroPointAttribute()},
        .validate = validateQuantization,
        .infer = inferQuantize,
        .lower = lowerQuantize,
        .caption =
            [](const Attributes& attrs) { return fmt::format("{} ×{:.3g}", attrs.word("dtype"), attrs.real("scale")); },
        .start = [](const Fact*) { return Starter{{{"dtype", "uint8"}, {"scale", 0.004}}}; }};
}

Operator dequantize() {
    return {.name = "dequantize",
            .family = Family::Type,
            .help = "The float32 values that a quantized tensor stands for.",
            .inputs = {{{"data"}}},
            .infer = inferDequantize,
            .lower = lowerDequantize};
}

}  // namespace sw::ops
