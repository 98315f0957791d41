#include <cmath>

#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferShapeOf(const Rule& rule) {
    const Shape& shape = rule.input(0).shape;
    const int64_t rank = std::ssize(shape);
    const auto position = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
    const int64_t start = position(rule.attrs.integer("start"));
    const int64_t end = std::max(start, rule.attrs.has("end") ? position(rule.attrs.integer("end")) : rank);
    const Shape sizes(shape.begin() + start, shape.begin() + end);
    const bool counts = rule.attrs.boolean("count");
    Fact result = makeFact(DType::Int64, counts ? Shape() : Shape{end - start});
    result.elements = counts ? Shape{elementCount(sizes)} : sizes;
    return {result};
}

void validateFilled(const Rule& rule) {
    if (toNumber(rule.attrs["value"]).fits(rule.attrs.dtype("dtype"))) return;
    Rule::failAttribute("value", "is filled with {}, which {} cannot hold", toJson(rule.attrs["value"]),
                        rule.attrs.word("dtype"));
}

std::vector<Fact> inferFilled(const Rule& rule) {
    const auto shape = rule.counts("shape");
    if (!shape) return {};
    return {makeFact(rule.attrs.dtype("dtype"), *shape)};
}

DType rangeType(const Rule& rule) {
    if (rule.attrs.has("dtype")) return rule.attrs.dtype("dtype");
    if (!rule.attrs.isWired("limit")) Rule::failAttribute("dtype", R"(needs a "dtype", unless its limit is wired)");
    rule.requireNumbers(rule.portOf("limit"));
    return rule.input(rule.portOf("limit")).dtype;
}

Size integerOperand(const Rule& rule, std::string_view name) {
    if (rule.attrs.isWired(name)) return elementsOf(rule.input(rule.portOf(name))).value_or(unknownShape(1))[0];
    if (!toNumber(rule.attrs[name]).fits(rangeType(rule))) {
        Rule::failAttribute(name, "has {} for {}, which {} cannot hold", toJson(rule.attrs[name]), quote(name),
                            toString(rangeType(rule)));
    }
    return rule.attrs.integer(name);
}

Size rangeLength(const Rule& rule, DType dtype) {
    const auto step = rule.numbers("step", dtype);
    if (step && step->at(0).real() == 0) Rule::failAttribute("step", "cannot take steps of 0");
    if (isFloat(dtype)) {
        const auto start = rule.numbers("start", dtype);
        const auto limit = rule.numbers("limit", dtype);
        if (!start || !limit || !step) return Size::unknown();
        const double distance = Number(limit->at(0).real() - start->at(0).real()).castTo(widened(dtype)).real();
        return Number(std::ceil(distance / step->at(0).real())).integer();
    }
    const Size distance = integerOperand(rule, "limit") - integerOperand(rule, "start");
    const Size stride = integerOperand(rule, "step");
    if (!stride.isNumber()) return Size::unknown();
    return stride.number() > 0 ? ceilDiv(distance, stride.number()) : ceilDiv(distance * -1, (stride * -1).number());
}

std::vector<Fact> inferRange(const Rule& rule) {
    const DType dtype = rangeType(rule);
    for (std::string_view name : {"start", "limit", "step"}) rule.requireWiredScalar(name, dtype);
    const Size length = rangeLength(rule, dtype);
    Fact result = makeFact(dtype, {length.isNumber() && length.number() < 0 ? 0 : length});
    if (!length.isNumber() && isInteger(dtype) && integerOperand(rule, "step") == 1)
        result.rangeEnds = {integerOperand(rule, "limit")};
    return {result};
}

std::vector<Ref> lowerRange(const Lowering& node) {
    const DType dtype = node.resultType();
    const int64_t length = node.resultDims()[0];
    const Ref index = node.builder.iota(length < INT32_MAX ? DType::Int32 : DType::Int64, length).cast(widened(dtype));
    const auto operand = [&](std::string_view name) {
        return node.builder.constant(node.numbers(name, dtype)->reshaped({})).widen();
    };
    return {(index * operand("step") + operand("start")).cast(dtype)};
}

}  // namespace

Operator shapeOf() {
    using enum AttributeType;
    return {.name = "shape_of",
            .family = Family::Sizes,
            .help = "A tensor's sizes, as an int64 vector.",
            .aliases = "size numel dims",
            .inputs = {{{"data"}}},
            .attributes = {{"start", Integer, "The first axis to give.", 0},
                           {"end", Integer, "The axis to stop before. Past the last if left out."},
                           {"count", Bool, "Gives their product, as a scalar.", false}},
            .infer = inferShapeOf,
            // Once sizes are numbers, its rule has found its value.
            .lower = [](const Lowering& node) { return std::vector{node.builder.constant(*node.results[0].constant)}; },
            .caption = [](const Attributes& attrs) { return std::string(attrs.boolean("count") ? "count" : ""); },
            .role = Role::ShapeOf};
}

Operator filled() {
    return {.name = "filled",
            .family = Family::Sizes,
            .help = "One value throughout a shape that the graph may compute.",
            .aliases = "full zeros ones constant_of_shape",
            .attributes = {dtypeAttribute("The type of the elements."), elementAttribute("value", "Every element.", 0),
                           sizesAttribute("shape", "The size of each axis.", true)},
            .validate = validateFilled,
            .infer = inferFilled,
            .lower =
                [](const Lowering& node) {
                    return std::vector{node.scalar("value", node.resultType()).broadcastTo(node.resultDims())};
                },
            .caption = [](const Attributes& attrs) { return attrs.word("dtype") + " " + toJson(attrs["value"]); },
            .start = [](const Fact*) { return Starter{{{"dtype", "float32"}, {"value", 1}, {"shape", Dims{8, 8}}}}; }};
}

Operator range() {
    using enum AttributeType;
    return {
        .name = "range",
        .family = Family::Sizes,
        .help = "Evenly spaced numbers from a start up to a limit, which is left out.",
        .aliases = "arange iota positions",
        .attributes = {optional(dtypeAttribute("The type of the elements. That of a wired limit if left out.",
                                               std::array{DType::Int64, DType::Int32, DType::Float32, DType::Float16,
                                                          DType::Float64, DType::BFloat16, DType::Int16})),
                       wirable(Wiring::DecidesShape, {"start", Real, "The first number.", 0}),
                       wirable(Wiring::DecidesShape,
                               {.name = "limit", .type = Real, .help = "The number to stop before.", .required = true}),
                       wirable(Wiring::DecidesShape, {"step", Real, "From each number to the next.", 1})},
        .infer = inferRange,
        .lower = lowerRange,
        .caption = [](const Attributes& attrs) { return attrs.has("dtype") ? attrs.word("dtype") : ""; },
        .start = [](const Fact*) { return Starter{{{"dtype", "int64"}, {"limit", 8}}}; }};
}

}  // namespace sw::ops
