#include "core/ops/catalogue.h"
#include "core/ops/common.h"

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
    const auto listed = rule.axes("axes", data.rank());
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

/// NaN counts as the extreme, as in NumPy.
Ref indexOfExtreme(Ref x, int axis, const Attributes& attrs) {
    const Ref extreme = x.reduce(attrs.is("mode", "argmax") ? Reducer::Max : Reducer::Min, {axis});
    const Ref isExtreme = prim::map(ScalarOp::Or, {equal(x, extreme), logicalNot(equal(x, x))});
    const int64_t length = x.dims()[axis];
    const Ref index =
        x.builder().iota(length < INT32_MAX ? DType::Int32 : DType::Int64, length).alongAxis(axis, x.rank());
    if (attrs.boolean("last_index")) return prim::select(isExtreme, index, 0).reduce(Reducer::Max, {axis});
    return prim::select(isExtreme, index, length).reduce(Reducer::Min, {axis});
}

Ref reduced(Ref stored, const std::vector<int>& axes, const Attributes& attrs) {
    const DType dtype = stored.dtype();
    const Ref x = dtype == DType::Bool ? stored.cast(DType::Int32) : stored.widen();
    const std::string& mode = attrs.word("mode");
    if (findsIndex(attrs)) return indexOfExtreme(x, axes[0], attrs);
    if (mode == "sum") return x.reduce(Reducer::Sum, axes);
    if (mode == "prod") return x.reduce(Reducer::Product, axes);
    if (mode == "l2") {
        const Ref real = x.cast(DType::Float32);
        return prim::map(ScalarOp::Sqrt, {(real * real).reduce(Reducer::Sum, axes)});
    }
    if (mode == "mean") {
        int64_t count = 1;
        for (int axis : axes) count *= x.dims()[axis];
        return x.reduce(Reducer::Sum, axes) / count;
    }
    const Reducer reducer = mode == "max" ? Reducer::Max : Reducer::Min;
    const Ref extreme = x.reduce(reducer, axes);
    if (x.count() > 0 || isFloat(dtype)) return extreme;
    return x.builder().filled(dtype, extreme.dims(),
                              reducer == Reducer::Max ? lowestInteger(dtype) : highestInteger(dtype));
}

std::vector<Ref> lowerReduce(const Lowering& node) {
    const int rank = node.input(0).rank();
    const Ref result = reduced(node.input(0), reducedAxes(node.axes("axes", rank), node.attrs, rank), node.attrs);
    return {result.cast(node.resultType()).reshape(node.resultDims())};
}

Size reduceWork(const Rule& rule) {
    const Fact& data = rule.input(0);
    const auto listed = rule.axes("axes", data.rank());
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
              .words = {"sum", "mean", "max", "min", "prod", "l2", "argmax", "argmin"}},
             sizesAttribute("axes", "The axes to combine. All of them if there are none.", false),
             {"keep_dims", Bool, "Keeps those axes, with size 1.", true},
             {"skip_if_no_axes", Bool, "Takes no axes to mean none rather than all.", false},
             {"last_index", Bool, "For argmax and argmin, the last of equal extremes rather than the first.", false}},
        .infer = inferReduce,
        .lower = lowerReduce,
        .caption = [](const Attributes& attrs) { return attrs.word("mode") + listCaption(attrs, "axes", " "); },
        .start = [](const Fact*) { return Starter{{{"mode", "mean"}, {"axes", Dims{-1}}}}; },
        .work = reduceWork};
}

}  // namespace sw::ops
