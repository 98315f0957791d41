#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"

namespace sw::ops {
namespace {

bool findsIndex(const Attributes& attrs) {
    return attrs.is("mode", "argmax") || attrs.is("mode", "argmin");
}

/// An empty list means all axes, as an absent one does, unless the node says that it means none.
std::vector<int> reducedAxes(std::vector<int> listed, const Attributes& attrs, int rank) {
    if (attrs.has("axes") && !listed.empty()) return listed;
    return attrs.boolean("skip_if_no_axes") ? std::vector<int>() : allAxes(rank);
}

std::vector<Fact> inferReduce(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireUnquantized(0);
    if (!rule.attrs.is("mode", "max") && !rule.attrs.is("mode", "min")) rule.requireNumbers(0);
    const DType dtype = findsIndex(rule.attrs) ? DType::Int64 : data.dtype;
    const bool keeps = rule.attrs.boolean("keep_dims");
    const auto listed = rule.axes("axes", data.rank(), Severity::Warning);
    if (!listed) {
        const auto count = rule.sizes("axes");
        if (!keeps && (!count || std::ssize(*count) > data.rank())) return {};
        return {makeFact(dtype, unknownShape(data.rank() - (keeps ? 0 : count->size())))};
    }
    const std::vector<int> axes = reducedAxes(*listed, rule.attrs, data.rank());
    if (findsIndex(rule.attrs) && axes.size() != 1)
        Rule::failAttribute("axes", R"(finds an index along one axis, so "axes" must name one)");
    if (findsIndex(rule.attrs) && data.shape[axes[0]] == 0)
        Rule::fail(Code::ShapeMismatch, {0}, "cannot find an index along an empty axis");
    Shape shape;
    for (int axis = 0; axis < data.rank(); ++axis) {
        const bool reduced = std::ranges::count(axes, axis) > 0;
        if (!reduced || keeps) shape.push_back(reduced ? 1 : data.shape[axis]);
    }
    Fact result = makeFact(dtype, std::move(shape));
    // The product of a shape's sizes is how some exporters flatten.
    if (data.elements && rule.attrs.is("mode", "prod") && std::ssize(axes) == data.rank())
        result.elements = {{elementCount(*data.elements)}};
    return {result};
}

/// Less the highest first, so that no power overflows.
Ref logSumExp(Ref x, const std::vector<int>& axes) {
    const Ref highest = x.reduce(Reducer::Max, axes);
    const Ref shift = prim::select(less(magnitude(highest), INFINITY), highest, 0);
    return logarithm(exponential(x - shift).reduce(Reducer::Sum, axes)) + shift;
}

Ref reduced(Ref stored, const std::vector<int>& axes, const Attributes& attrs) {
    const DType dtype = stored.dtype();
    const Ref x = dtype == DType::Bool ? stored.cast(DType::Int32) : stored.widen();
    const std::string& mode = attrs.word("mode");
    if (findsIndex(attrs))
        return indexOfExtreme(x, axes[0], mode == "argmax" ? Reducer::Max : Reducer::Min, attrs.boolean("last_index"));
    if (mode == "sum") return x.reduce(Reducer::Sum, axes);
    if (mode == "prod") return x.reduce(Reducer::Product, axes);
    if (mode == "l1") return magnitude(x).reduce(Reducer::Sum, axes);
    if (mode == "sum_square") return (x * x).reduce(Reducer::Sum, axes);
    const Ref real = x.cast(realTypeFor(dtype));
    if (mode == "l2") return squareRoot((real * real).reduce(Reducer::Sum, axes));
    if (mode == "log_sum") return logarithm(real.reduce(Reducer::Sum, axes));
    if (mode == "log_sum_exp") return logSumExp(real, axes);
    if (mode == "mean") {
        int64_t count = 1;
        for (int axis : axes) count *= x.dims()[axis];
        return x.reduce(Reducer::Sum, axes) / count;
    }
    const Reducer reducer = mode == "max" ? Reducer::Max : Reducer::Min;
    const Ref extreme = x.reduce(reducer, axes);
    if (x.count() > 0 || isFloat(dtype)) return extreme;
    return x.builder().filled(dtype, extreme.dims(),
                              reducer == Reducer::Max ? Number(lowestInteger(dtype)) : Number(highestInteger(dtype)));
}

std::vector<Ref> lowerReduce(const Lowering& node) {
    const int rank = node.input(0).rank();
    const Ref result = reduced(node.input(0), reducedAxes(node.axes("axes", rank), node.attrs, rank), node.attrs);
    return {result.cast(node.resultType()).reshape(node.resultDims())};
}

std::vector<Fact> inferCumulative(const Rule& rule) {
    rule.requireNumbers(0);
    rule.requireRankFrom(0, 1, "an axis to run along");
    rule.wiredAxis("axis", rule.input(0).rank());
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerCumulative(const Lowering& node) {
    const int axis = node.axis("axis", node.input(0).rank());
    const Reducer reducer = node.attrs.is("mode", "sum") ? Reducer::Sum : Reducer::Product;
    const auto turned = [&](Ref x) { return node.attrs.boolean("reverse") ? x.reversed(axis) : x; };
    Ref totals = turned(node.input(0).widen()).scan(reducer, axis);
    if (node.attrs.boolean("exclusive")) {
        Dims before(totals.rank());
        before[axis] = 1;
        totals = totals.pad(before, Dims(totals.rank()), identityOf(reducer, totals.dtype()))
                     .narrow(axis, 0, totals.dims()[axis]);
    }
    return {turned(totals).cast(node.resultType())};
}

Size reduceWork(const Rule& rule) {
    const Fact& data = rule.input(0);
    const auto listed = rule.axes("axes", data.rank(), Severity::Warning);
    if (!listed) return Size::unknown();
    Size terms = 1;
    for (int axis : reducedAxes(*listed, rule.attrs, data.rank())) terms = terms * data.shape[axis];
    return terms;
}

}  // namespace

Operator reduce() {
    using enum AttributeType;
    return {
        .name = "reduce",
        .family = Family::Window,
        .help = "Combines all elements along some axes.",
        .aliases = "total average norm any all",
        .inputs = {{{"data"}}},
        .attributes =
            {{.name = "mode",
              .type = Choice,
              .help = "l2 is the root of the sum of squares. argmax and argmin give int64 indices along one axis.",
              .required = true,
              .words = {"sum", "mean", "max", "min", "prod", "l2", "argmax", "argmin", "l1", "sum_square", "log_sum",
                        "log_sum_exp"}},
             sizesAttribute("axes", "The axes to combine. All of them if there are none.", false),
             {"keep_dims", Bool, "Keeps those axes, with size 1.", true},
             {"skip_if_no_axes", Bool, "Takes no axes to mean none rather than all.", false},
             {"last_index", Bool, "For argmax and argmin, the last of equal extremes rather than the first.", false}},
        .conditions = {{{"last_index"}, "mode", {"argmax", "argmin"}}},
        .infer = inferReduce,
        .lower = lowerReduce,
        .caption = [](const Attributes& attrs) { return attrs.word("mode") + listCaption(attrs, "axes", " "); },
        .start = [](const Fact*) { return Starter{{{"mode", "mean"}, {"axes", Dims{-1}}}}; },
        .work = reduceWork};
}

Operator cumulative() {
    using enum AttributeType;
    return {
        .name = "cumulative",
        .family = Family::Window,
        .help = "The running sum or product along an axis.",
        .aliases = "cumsum cumprod prefix",
        .inputs = {{{"data"}}},
        .attributes =
            {{.name = "mode", .type = Choice, .help = "What is kept up.", .fallback = "sum", .words = {"sum", "prod"}},
             wirable(Wiring::DecidesShape, {"axis", Integer, "The axis to run along.", -1}),
             {"exclusive", Bool, "Leaves each element out of its own total.", false},
             {"reverse", Bool, "Runs from the end.", false}},
        .infer = inferCumulative,
        .lower = lowerCumulative,
        .caption = modeCaption,
        .work = workOf(1),
        .isRare = true};
}

}  // namespace sw::ops
