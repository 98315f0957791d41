#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"
#include "core/ops/quantization.h"
#include "core/ops/tflite_arithmetic.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferCast(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireUnquantized(0);
    Fact result = makeFact(rule.attrs.isWired("dtype") ? rule.input(1).dtype : rule.attrs.dtype("dtype"), data.shape);
    if (rule.attrs.boolean("reinterpret")) {
        const auto bitsOf = [](DType dtype) { return dtype == DType::Bool ? 8 : traitsOf(dtype).bits; };
        if (bitsOf(data.dtype) != bitsOf(result.dtype) || bitsOf(data.dtype) < 8)
            Rule::fail(Code::DTypeMismatch, {0},
                       "cannot read the {} bits of {} as the {} of {}: it needs whole bytes, and as many",
                       bitsOf(data.dtype), toString(data.dtype), bitsOf(result.dtype), toString(result.dtype));
    } else if (result.dtype == DType::Int32 || result.dtype == DType::Int64) {
        result.elements = data.elements;
        result.rangeEnds = data.rangeEnds;
    } else if (result.dtype == DType::Bool && data.dtype == DType::Bool) {
        result.elements = data.elements;
    }
    return {result};
}

std::vector<Ref> lowerCast(const Lowering& node) {
    const DType dtype = node.resultType();
    const bool isBool = dtype == DType::Bool || node.fact(0).dtype == DType::Bool;
    if (!node.attrs.boolean("reinterpret")) return {node.input(0).cast(dtype)};
    // A bool is 0 or 1, whatever byte it came from.
    return {isBool && !isFloat(dtype) ? node.input(0).cast(dtype)
                                      : (isBool ? node.input(0).cast(DType::UInt8) : node.input(0)).reinterpret(dtype)};
}

Granularity granularityOf(const Attributes& attrs) {
    return {attrs.integer("axis"), attrs.integer("block")};
}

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
        requireFittingGrid(rule, 0, port, granularityOf(rule.attrs));
    }
}

Ref quantizationOperand(const Lowering& node, std::string_view name, DType dtype) {
    if (!node.attrs.isWired(name)) return node.scalar(name, dtype);
    return spreadOver(node.input(node.portOf(name)).cast(dtype), node.input(0).dims(), granularityOf(node.attrs));
}

bool isDynamic(const Attributes& attrs) {
    return attrs.is("scale", "dynamic");
}

void validateQuantize(const Rule& rule) {
    if (isDynamic(rule.attrs) && (!rule.attrs.is("dtype", "uint8") || rule.attrs["zero_point"] != 0))
        Rule::failAttribute("scale", R"(has a dynamic "scale", which finds its own zero point and gives uint8)");
    if (!rule.attrs.has("dtype") && !rule.attrs.isWired("zero_point"))
        Rule::failAttribute("dtype", R"(needs the attribute "dtype", unless its zero point is wired)");
    if (rule.attrs.has("dtype") && !isDynamic(rule.attrs)) validateQuantization(rule);
}

std::vector<Fact> inferQuantize(const Rule& rule) {
    const Shape& shape = rule.input(0).shape;
    const bool requantizes =
        rule.input(0).quantization && rule.attrs.has("rounding_rule") && quantizationOf(rule.attrs);
    if (rule.input(0).dtype != DType::Int32 && !requantizes) rule.requireFloat(0);
    if (isDynamic(rule.attrs))
        return {makeFact(DType::UInt8, shape), makeFact(DType::Float32, {}), makeFact(DType::UInt8, {})};
    const DType stored =
        rule.attrs.has("dtype") ? rule.attrs.dtype("dtype") : rule.input(rule.portOf("zero_point")).dtype;
    if (!isQuantizable(stored))
        Rule::fail(Code::DTypeMismatch, {rule.portOf("zero_point")}, "cannot quantize to {}", toString(stored));
    checkWiredQuantization(rule, stored);
    return {makeFact(stored, shape, quantizationOf(rule.attrs))};
}

/// The data's range, widened to take in 0, fills uint8.
std::vector<Ref> quantizeDynamically(Ref x) {
    const Ref lowest = minimum(x.reduce(Reducer::Min, allAxes(x.rank())).reshape({}), 0);
    const Ref highest = maximum(x.reduce(Reducer::Max, allAxes(x.rank())).reshape({}), 0);
    const Ref scale = prim::select(greater(highest, lowest), (highest - lowest) / 255, 1);
    const Ref zeroPoint = mapped<ScalarOp::RoundEven>(lowest * -1 / scale).cast(DType::UInt8);
    return {quantized(x, scale, zeroPoint.widen(), DType::UInt8), scale, zeroPoint};
}

std::vector<Ref> lowerQuantize(const Lowering& node) {
    if (isDynamic(node.attrs)) return quantizeDynamically(node.input(0).cast(DType::Float32));
    const DType stored = node.resultType();
    Ref real = node.input(0).cast(realTypeFor(node.fact(0).dtype));
    if (const std::optional<Quantization>& from = node.fact(0).quantization) {
        if (roundsAsTflite(node.attrs) && isInteger(stored) && isInteger(node.fact(0).dtype))
            return {requantizedAsTflite(node)};
        real = (real - from->zeroPoint) * from->scale;
    }
    return {quantized(real, quantizationOperand(node, "scale", real.dtype()),
                      quantizationOperand(node, "zero_point", widened(stored)), stored, roundingOf(node.attrs))};
}

std::vector<Fact> inferDequantize(const Rule& rule) {
    const Fact& data = rule.input(0);
    const DType usual = rule.attrs.isWired("scale") ? rule.input(rule.portOf("scale")).dtype : DType::Float32;
    const Fact result = makeFact(rule.attrs.has("dtype") ? rule.attrs.dtype("dtype") : usual, data.shape);
    if (!rule.attrs.has("scale")) {
        if (!data.quantization) {
            Rule::fail(Code::DTypeMismatch, {0}, R"(needs a quantized tensor or a "scale", but is given plain {})",
                       toString(data.dtype));
        }
        if (rule.attrs["zero_point"] != 0)
            Rule::failAttribute("zero_point", R"(has a "zero_point", but no "scale" to go with it)");
        return {result};
    }
    if (data.quantization) Rule::failAttribute("scale", R"(has a "scale", but its input is quantized and has its own)");
    if (!isQuantizable(data.dtype) && data.dtype != DType::Int32)
        Rule::fail(Code::DTypeMismatch, {0}, "needs int32, a narrower integer or an 8-bit float, not {}",
                   toString(data.dtype));
    checkWiredQuantization(rule, data.dtype);
    return {result};
}

std::vector<Ref> lowerDequantize(const Lowering& node) {
    const Ref stored = node.input(0);
    const DType real = realTypeFor(node.resultType());
    const auto& own = node.fact(0).quantization;
    const Ref scale = own ? node.builder.scalar(real, own->scale) : quantizationOperand(node, "scale", real);
    const Ref zeroPoint = own ? node.builder.scalar(widened(stored.dtype()), own->zeroPoint)
                              : quantizationOperand(node, "zero_point", widened(stored.dtype()));
    return {dequantized(stored, scale, zeroPoint).cast(node.resultType())};
}

std::vector<AttributeSpec> quantizationAttributes(AttributeSpec scale, std::string_view scaleHelp) {
    scale.help = scaleHelp;
    return {
        wirable(Wiring::Data, std::move(scale)),
        wirable(Wiring::Data, zeroPointAttribute()),
        {"axis", AttributeType::Integer, "The axis along which a wired scale and zero point run, if they are vectors.",
         1},
        {.name = "block",
         .help =
             "Makes each wired value serve this many positions of that axis. They then have the data's other sizes.",
         .fallback = 0,
         .minimum = 0}};
}

std::vector<AttributeSpec> quantizeAttributes() {
    auto attributes = quantizationAttributes(
        scaleAttribute(true),
        "The size of a step. If it or the zero point is wired, the result is plain integers. "
        "dynamic takes it from the data's range, and gives it and the zero point as further outputs.");
    attributes[0].words.emplace_back("dynamic");
    std::vector<DType> stored{DType::UInt8};
    std::ranges::copy_if(allDTypes, std::back_inserter(stored),
                         [](DType dtype) { return isQuantizable(dtype) && dtype != DType::UInt8; });
    attributes.insert(
        attributes.begin(),
        optional(dtypeAttribute("The type of the result. That of a wired zero point if left out.", stored)));
    attributes.push_back(roundingRuleAttribute(
        "tflite takes halves away from zero. With either rule, the input may itself be quantized."));
    return attributes;
}

std::vector<AttributeSpec> dequantizeAttributes() {
    auto attributes = quantizationAttributes(scaleAttribute(false),
                                             "The size of a step, for plain integers. A quantized tensor has its own.");
    attributes.push_back(
        optional(dtypeAttribute("The type of the result. That of a wired scale, or else float32, if left out.",
                                std::array{DType::Float32, DType::Float16, DType::BFloat16})));
    return attributes;
}

std::string quantizeCaption(const Attributes& attrs) {
    if (isDynamic(attrs)) return "dynamic";
    return (attrs.has("dtype") ? attrs.word("dtype") : "") +
           (attrs.isWired("scale") ? "" : fmt::format(" ×{:.3g}", attrs.real("scale")));
}

}  // namespace

Operator cast() {
    return {.name = "cast",
            .family = Family::Type,
            .help = "Converts to another type. Floats truncate and saturate, and integers wrap.",
            .aliases = "convert astype castlike bitcast",
            .inputs = {{{"data"}}},
            .attributes = {wirable(Wiring::Data,
                                   dtypeAttribute("The type of the result. Wired, it is the type of that input.")),
                           {"reinterpret", AttributeType::Bool,
                            "Keeps the bits and not the value, between types of one width.", false}},
            .infer = inferCast,
            .lower = lowerCast,
            .caption =
                [](const Attributes& attrs) {
                    return attrs.isWired("dtype")
                               ? ""
                               : (attrs.boolean("reinterpret") ? "as " : "to ") + attrs.word("dtype");
                },
            .start =
                [](const Fact* input) {
                    return Starter{{{"dtype", input && input->dtype == DType::Float32 ? "float16" : "float32"}}};
                }};
}

Operator quantize() {
    return {.name = "quantize",
            .family = Family::Type,
            .help = "Stores floats as steps of a scale, rounding halves to even.",
            .aliases = "qasymm8",
            .inputs = {{{"data"}}},
            .attributes = quantizeAttributes(),
            .outputCount = [](const Attributes& attrs) { return isDynamic(attrs) ? 3 : 1; },
            .validate = validateQuantize,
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
            .attributes = dequantizeAttributes(),
            .infer = inferDequantize,
            .lower = lowerDequantize,
            .work = workOf(2)};
}

}  // namespace sw::ops
