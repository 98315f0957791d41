#include <cmath>

#include <cstring>
#include <numbers>
#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"

namespace sw::ops {
namespace {

struct UnaryMode {
    enum Takes { Numbers, Floats, Bools, Integers };

    std::string_view name;
    Takes takes;
    Ref (*apply)(Ref);
    bool givesBool = false;
};

/// Dividing by what 1 + y really added makes up for its rounding.
Ref logOfOnePlus(Ref y) {
    const Ref sum = y + 1;
    return prim::select(equal(sum, 1) | equal(y, INFINITY), y, logarithm(sum) * (y / (sum - 1)));
}

/// Squaring the half power keeps it finite for as long as the result is.
Ref hyperbolicCosine(Ref x) {
    const Ref root = exponential(magnitude(x) * 0.5);
    return root * 0.5 * root + x.like(0.5) / root / root;
}

/// Past this, x² + 1 is x² in any float, and soon overflows.
constexpr double vastForSquares = 1e9;

Ref inverseHyperbolicSine(Ref x) {
    const Ref a = magnitude(x);
    const Ref result = prim::select(greater(a, vastForSquares), logarithm(a) + std::numbers::ln2,
                                    logOfOnePlus(a + a * a / (squareRoot(a * a + 1) + 1)));
    return prim::select(less(x, 0), result * -1, result);
}

Ref inverseHyperbolicCosine(Ref x) {
    return prim::select(greater(x, vastForSquares), logarithm(x) + std::numbers::ln2,
                        logOfOnePlus(x - 1 + squareRoot(x - 1) * squareRoot(x + 1)));
}

constexpr auto unaryModes = std::to_array<UnaryMode>({
    {"abs", UnaryMode::Numbers, magnitude},
    {"neg", UnaryMode::Numbers, [](Ref x) { return x * -1; }},
    {"sign", UnaryMode::Numbers,
     [](Ref x) { return prim::select(greater(x, 0), x.like(1), prim::select(less(x, 0), x.like(-1), x)); }},
    {"floor", UnaryMode::Floats, mapped<ScalarOp::Floor>},
    {"ceil", UnaryMode::Floats, mapped<ScalarOp::Ceil>},
    {"round", UnaryMode::Floats, mapped<ScalarOp::RoundEven>},
    {"reciprocal", UnaryMode::Floats, [](Ref x) { return x.like(1) / x; }},
    {"sqrt", UnaryMode::Floats, mapped<ScalarOp::Sqrt>},
    {"rsqrt", UnaryMode::Floats, [](Ref x) { return x.like(1) / squareRoot(x); }},
    {"exp", UnaryMode::Floats, mapped<ScalarOp::Exp>},
    {"log", UnaryMode::Floats, mapped<ScalarOp::Log>},
    {"sin", UnaryMode::Floats, mapped<ScalarOp::Sin>},
    {"cos", UnaryMode::Floats, mapped<ScalarOp::Cos>},
    {"tan", UnaryMode::Floats, [](Ref x) { return mapped<ScalarOp::Sin>(x) / mapped<ScalarOp::Cos>(x); }},
    {"asin", UnaryMode::Floats,
     [](Ref x) { return mapped<ScalarOp::Atan>(x / squareRoot((x.like(1) - x) * (x + 1))); }},
    {"acos", UnaryMode::Floats,
     [](Ref x) { return mapped<ScalarOp::Atan>(squareRoot((x.like(1) - x) / (x + 1))) * 2; }},
    {"atan", UnaryMode::Floats, mapped<ScalarOp::Atan>},
    {"sinh", UnaryMode::Floats, [](Ref x) { return hyperbolicTangent(x) * hyperbolicCosine(x); }},
    {"cosh", UnaryMode::Floats, hyperbolicCosine},
    {"asinh", UnaryMode::Floats, inverseHyperbolicSine},
    {"acosh", UnaryMode::Floats, inverseHyperbolicCosine},
    {"atanh", UnaryMode::Floats, [](Ref x) { return (logOfOnePlus(x) - logOfOnePlus(x * -1)) * 0.5; }},
    {"bit_not", UnaryMode::Integers, [](Ref x) { return prim::map(ScalarOp::Xor, {x, x.like(-1)}); }},
    {"erf", UnaryMode::Floats, mapped<ScalarOp::Erf>},
    {"not", UnaryMode::Bools, prim::logicalNot, true},
    {"is_nan", UnaryMode::Floats, [](Ref x) { return logicalNot(equal(x, x)); }, true},
    {"is_inf", UnaryMode::Floats, [](Ref x) { return equal(magnitude(x), INFINITY); }, true},
    {"is_pos_inf", UnaryMode::Floats, [](Ref x) { return equal(x, INFINITY); }, true},
    {"is_neg_inf", UnaryMode::Floats, [](Ref x) { return equal(x, -INFINITY); }, true},
});

std::vector<Fact> inferUnary(const Rule& rule) {
    const UnaryMode& mode = rowOf(unaryModes, rule.attrs.word("mode"));
    if (mode.takes == UnaryMode::Numbers) rule.requireNumbers(0);
    if (mode.takes == UnaryMode::Floats) rule.requireFloat(0);
    if (mode.takes == UnaryMode::Bools) rule.requireBool(0);
    if (mode.takes == UnaryMode::Integers) rule.requireIntegers(0);
    return {makeFact(mode.givesBool ? DType::Bool : rule.input(0).dtype, rule.input(0).shape)};
}

std::vector<Ref> lowerUnary(const Lowering& node) {
    return {rowOf(unaryModes, node.attrs.word("mode")).apply(node.input(0).widen()).cast(node.resultType())};
}

std::vector<Fact> inferClip(const Rule& rule) {
    rule.requireNumbers(0);
    for (std::string_view bound : {"min", "max"}) rule.requireWiredScalar(bound, rule.input(0).dtype);
    return {alike(rule.input(0))};
}

double largestFinite(DType dtype) {
    // It comes just before infinity, in the order of their bits. The floats that have none saturate.
    Tensor limit = Tensor::filled(dtype, {}, INFINITY);
    uint64_t bits = 0;
    std::memcpy(&bits, limit.bytes(), byteSize(dtype));
    bits -= std::isinf(limit.at(0).real()) ? 1 : 0;
    std::memcpy(limit.bytes(), &bits, byteSize(dtype));
    return limit.at(0).real();
}

std::vector<Ref> lowerClip(const Lowering& node) {
    const auto bound = [&](std::string_view name) {
        // As a real, a bound outside an integer type saturates rather than wraps.
        const Value& written = node.attrs[name];
        if (written.isNumber() && !toNumber(written).fits(node.resultType())) {
            return node.builder.scalar(node.resultType(), written.real()).widen();
        }
        return node.scalar(name, node.resultType()).widen();
    };
    Ref result = node.input(0).widen();
    const bool isBounded = node.attrs.boolean("finite") && isFloat(node.resultType());
    const double largest = isBounded ? largestFinite(node.resultType()) : 0;
    if (node.attrs.has("min") || isBounded)
        result = maximum(result, node.attrs.has("min") ? bound("min") : result.like(-largest));
    if (node.attrs.has("max") || isBounded)
        result = minimum(result, node.attrs.has("max") ? bound("max") : result.like(largest));
    return {result.cast(node.resultType())};
}

std::string clipCaption(const Attributes& attrs) {
    const auto bound = [&](std::string_view name) {
        return attrs[name].isNumber() ? fmt::format("{:g}", attrs.real(name)) : "";
    };
    return attrs["min"].isNumber() || attrs["max"].isNumber() ? bound("min") + ".." + bound("max") : "";
}

std::vector<Fact> inferSelect(const Rule& rule) {
    rule.requireBool(0);
    for (int port : {1, 2}) rule.requireUnquantized(port);
    rule.requireSameType(1, 2);
    return {withShape(rule.input(1),
                      rule.broadcast(std::array{rule.input(0).shape, rule.input(1).shape, rule.input(2).shape}))};
}

}  // namespace

Operator unary() {
    return {
        .name = "unary",
        .family = Family::Arithmetic,
        .help = "A function of each element.",
        .aliases = "math negate absolute square root",
        .inputs = {{{"data"}}},
        .attributes = {{.name = "mode",
                        .type = AttributeType::Choice,
                        .help = "The function. round takes halves to even.",
                        .required = true,
                        .words = namesOf(unaryModes)}},
        .infer = inferUnary,
        .lower = lowerUnary,
        .caption = modeCaption,
        .start =
            [](const Fact* input) { return Starter{{{"mode", input && input->dtype == DType::Bool ? "not" : "abs"}}}; },
        .work = workOf(1)};
}

Operator clip() {
    return {.name = "clip",
            .family = Family::Arithmetic,
            .help = "Keeps each element within bounds. Where they cross, the upper one wins.",
            .aliases = "clamp limit relu6",
            .inputs = {{{"data"}}},
            .attributes = {wirable(Wiring::Data, elementAttribute("min", "The lower bound.")),
                           wirable(Wiring::Data, elementAttribute("max", "The upper bound.")),
                           {"finite", AttributeType::Bool,
                            "Takes an absent bound to be the type's largest finite value, as ONNX does.", false}},
            .infer = inferClip,
            .lower = lowerClip,
            .caption = clipCaption,
            .start = [](const Fact*) { return Starter{{{"min", 0}, {"max", 1}}}; },
            .work = workOf(2)};
}

Operator select() {
    return {
        .name = "select",
        .family = Family::Arithmetic,
        .help = "Takes each element from one input or the other, by a condition. All three broadcast.",
        .aliases = "where if mask",
        .inputs = {{{"condition"}, {"if true"}, {"if false"}}},
        .infer = inferSelect,
        .lower =
            [](const Lowering& node) { return std::vector{prim::select(node.input(0), node.input(1), node.input(2))}; },
        .work = workOf(1),
        .moves = Moves::AllButFirst};
}

}  // namespace sw::ops
