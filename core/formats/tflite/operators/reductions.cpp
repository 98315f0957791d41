#include <numeric>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/rules.h"

namespace sw::tflite {
namespace {

const Fields& reducers() {
    static const Fields builtins{
        {"sum", "SUM"}, {"mean", "MEAN"}, {"max", "REDUCE_MAX"}, {"min", "REDUCE_MIN"}, {"prod", "REDUCE_PROD"}};
    return builtins;
}

Part addReduce(OperationImport& op, const Part& data, std::string_view mode) {
    Parts operands{data};
    Value axes = op.attribute(1, operands);
    if (axes.isList()) {
        // TFLite lets an axis be named twice.
        std::set<int64_t> distinct;
        for (const int64_t axis : integersOf(axes)) distinct.insert(axis < 0 ? axis + data.fact.rank() : axis);
        axes = Dims(distinct.begin(), distinct.end());
    }
    Fields attrs{{"mode", mode}, {"axes", axes}, {"keep_dims", op.flag("keep_dims")}};
    if (listOf(axes).empty()) attrs.append("skip_if_no_axes", true);
    return op.add("reduce", operands, attrs);
}

ImportRule logicalReduceRule(std::string_view mode) {
    return {[mode](OperationImport& op) {
        return Parts{op.asResult(addReduce(op, op.add("cast", {op.input(0)}, {{"dtype", "int32"}}), mode))};
    }};
}

ImportRule extremeRule(std::string_view mode) {
    return {[mode](OperationImport& op) {
        op.option("output_type");
        return Parts{op.asResult(op.add("reduce", {op.input(0)},
                                        {{"mode", mode}, {"axes", Dims{op.requireInteger(1)}}, {"keep_dims", false}}))};
    }};
}

Parts importTopK(OperationImport& op) {
    Parts operands{op.input(0)};
    const Value count = op.attribute(1, operands);
    const Parts best = op.addAll("top_k", operands, {{"k", count.isList() ? Value(op.requireInteger(1)) : count}});
    return {best[0], op.asResult(best[1], 1)};
}

Parts importSoftmax(OperationImport& op) {
    Part scores = op.input(0);
    if (const Value beta = op.option("beta"); beta != 1)
        scores = op.add("eltwise", {scores, op.constant(Tensor::filled(DType::Float32, {}, toNumber(beta)))},
                        {{"mode", "prod"}});
    return {op.add("softmax", {scores})};
}

Parts importL2Normalization(OperationImport& op) {
    if (op.flag("activation")) throw Unsupported("its fused activation is not supported");
    return {op.add("normalize", {op.input(0)}, {{"mode", "l2"}})};
}

/// TFLite's alpha multiplies the sum of squares, and ours their mean.
Parts importLrn(OperationImport& op) {
    const int64_t size = 2 * op.integer("radius") + 1;
    return {op.add("lrn", {op.input(0)},
                   {{"size", size},
                    {"alpha", toNumber(op.option("alpha")).real() * static_cast<double>(size)},
                    {"beta", op.option("beta")},
                    {"bias", op.option("bias")}})};
}

Symbol reduced(Symbol x, std::string_view mode, const Dims& axes, bool keepsAxes = true) {
    return x.then("reduce", {{"mode", mode}, {"axes", axes}, {"keep_dims", keepsAxes}});
}

Symbol mapOf(std::string_view mode, Symbol x) {
    return x.then("unary", {{"mode", mode}});
}

Symbols exportExtreme(NodeExport& node) {
    node.requireDefaults({"last_index"});
    const Dims axes = node.axes("axes", node.input().rank());
    node.require(axes.size() == 1 && node.fact(0).dtype != DType::Int64, "several axes, or int64");
    if (node.attrs.boolean("keep_dims"))
        return {node.again({node.input()}, {{"keep_dims", false}}).then("unsqueeze", {{"axes", axes}})};
    return node.emit(node.attrs.is("mode", "argmax") ? "ARG_MAX" : "ARG_MIN",
                     {node.input(), node.writer.integers(axes)}, {{"output_type", typeCode("int64")}});
}

Symbols exportReduce(NodeExport& node) {
    const Symbol x = node.input();
    const std::string& mode = node.attrs.word("mode");
    const bool keepsAxes = node.attrs.boolean("keep_dims");
    if (mode.starts_with("arg")) return exportExtreme(node);
    const bool skips = node.attrs.boolean("skip_if_no_axes");
    const bool isWired = node.attrs.isWired("axes") && skips;
    const Dims axes = isWired || (skips && node.integers("axes").empty()) ? Dims() : node.axes("axes", x.rank());
    node.require(x.fact().quantization || DTypeSet{DType::Float32, DType::Int32, DType::Int64}.contains(x.fact().dtype),
                 fmt::format("plain {}", toString(x.fact().dtype)));
    if (const Value& builtin = reducers()[mode]; builtin.isText())
        return node.emit(builtin.text(), {x, isWired ? node.attribute("axes") : node.writer.integers(axes)},
                         {{"keep_dims", keepsAxes}});
    const auto sumOf = [&](Symbol terms) { return node.again({terms}, {{"mode", "sum"}}); };
    if (mode == "l1") return {sumOf(mapOf("abs", x))};
    if (mode == "sum_square") return {sumOf(x * x)};
    if (mode == "l2") return {mapOf("sqrt", sumOf(x * x))};
    if (mode == "log_sum") return {mapOf("log", sumOf(x))};
    const auto highest = [&](bool keeps) { return node.again({x}, {{"mode", "max"}, {"keep_dims", keeps}}); };
    return {mapOf("log", sumOf(mapOf("exp", x - highest(true)))) + highest(keepsAxes)};
}

/// The order that swaps an axis with the last, and so also undoes that.
std::vector<int> withAxisLast(int64_t axis, int rank) {
    std::vector<int> order = allAxes(rank);
    std::swap(order[axis], order.back());
    return order;
}

Symbols exportTopK(NodeExport& node) {
    const Symbol x = node.input();
    const bool isLargest = node.attrs.boolean("largest");
    const std::vector<int> order = withAxisLast(node.axis("axis", x.rank()), x.rank());
    const Symbol last = transposed(isLargest ? x : mapOf("neg", x), order);
    const Symbol count = node.attrs.has("k") ? node.attribute("k") : sizesFor({last.shape().back()}, last);
    Shape shape;
    for (const int axis : order) shape.push_back(node.result().shape[axis]);
    const Symbols best = node.writer.emit({.type = "TOPK_V2"}, {last, reshaped(count, {})},
                                          std::array{withShape(x.fact(), shape), makeFact(DType::Int32, shape)});
    const Symbol values = transposed(best[0], order);
    return {isLargest ? values : mapOf("neg", values), transposed(best[1], order).then("cast", {{"dtype", "int64"}})};
}

Symbols exportSoftmax(NodeExport& node) {
    node.requireDefaults({"hard"});
    const Symbol x = node.input();
    const int64_t axis = node.axis("axis", x.rank());
    if (axis == x.rank() - 1)
        return node.attrs.boolean("log") ? node.emit("LOG_SOFTMAX", {x}) : node.emit("SOFTMAX", {x}, {{"beta", 1}});
    const Fields onLast{{"axis", -1}, {"flatten", false}};
    if (node.attrs.boolean("flatten"))
        return {reshaped(node.again({x.then("flatten", {{"axis", axis}})}, onLast), x.shape())};
    const std::vector<int> order = withAxisLast(axis, x.rank());
    return {transposed(node.again({transposed(x, order)}, onLast), order)};
}

Symbol standardized(const NodeExport& node, Symbol x, const Dims& axes) {
    const Symbol centred = node.attrs.is("mode", "rms") ? x : x - reduced(x, "mean", axes);
    return centred * mapOf("rsqrt", reduced(centred * centred, "mean", axes) + node.attrs.real("epsilon"));
}

Dims axesFrom(int64_t first, int64_t end) {
    Dims axes(std::max<int64_t>(end - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Symbols exportListedNorm(NodeExport& node) {
    const Symbol x = node.input();
    const Dims axes = node.attrs.has("axes") ? node.axes("axes", x.rank()) : Dims{x.rank() - 1};
    if (node.attrs.is("mode", "standard")) {
        const Symbol centred = x - reduced(x, "mean", axes);
        return {centred / (mapOf("sqrt", reduced(centred * centred, "mean", axes)) + node.attrs.real("epsilon"))};
    }
    if (node.attrs.is("mode", "l2") && axes == Dims{x.rank() - 1} && x.rank() <= 4)
        return node.emit("L2_NORMALIZATION", {x}, {{"activation", 0}});
    const Symbol norm = reduced(x, node.attrs.word("mode"), axes);
    return {x / eltwise("eq", norm, norm.like(0)).then("select", {}, {norm.like(1), norm})};
}

Symbols exportNormalize(NodeExport& node) {
    node.requireDefaults({"statistics"});
    const std::string& mode = node.attrs.word("mode");
    if (mode == "l1" || mode == "l2" || mode == "standard") return exportListedNorm(node);
    Symbol x = node.input();
    const Shape shape = x.shape();
    const int rank = x.rank();
    Symbol scale = node.input(1);
    Symbol bias = node.input(2);
    node.require(mode == "layer" || mode == "rms" || rank == 2 || node.attrs.is("layout", "NHWC"), "channels first");
    if (mode == "batch") {
        const Symbol inverse = mapOf("rsqrt", node.input(4) + node.attrs.real("epsilon"));
        scale = scale ? scale * inverse : inverse;
        bias = (bias ? bias : x.like(0)) - node.input(3) * scale;
    } else if (mode == "group") {
        const int64_t groups = node.attrs.integer("groups");
        const Size width = exactDiv(shape.back(), groups);
        x = reshaped(
            standardized(
                node, reshaped(x, {shape[0], elementCount(Shape(shape.begin() + 1, shape.end() - 1)), groups, width}),
                {1, 3}),
            shape);
        for (Symbol* parameter : {&scale, &bias})
            if (*parameter && parameter->shape()[0] != shape.back() && width.isNumber())
                *parameter =
                    reshaped(reshaped(*parameter, {groups, 1}).then("tile", {{"repeats", Dims{1, width.number()}}}),
                             {shape.back()});
    } else {
        x = standardized(node, x, mode == "instance" ? axesFrom(1, rank - 1) : axesFrom(node.axis("axis", rank), rank));
    }
    if (scale) x = x * scale;
    return {bias ? x + bias : x};
}

Symbols exportLrn(NodeExport& node) {
    const int64_t size = node.attrs.integer("size");
    node.require(size % 2 == 1 && node.input().rank() == 4 && node.attrs.is("layout", "NHWC"),
                 "an even size, or data that is no picture");
    return node.emit("LOCAL_RESPONSE_NORMALIZATION", {node.input()},
                     {{"radius", size / 2},
                      {"bias", node.attrs["bias"]},
                      {"alpha", node.attrs.real("alpha") / static_cast<double>(size)},
                      {"beta", node.attrs["beta"]}});
}

Symbols exportCumulative(NodeExport& node) {
    node.requireDefaults({"mode"});
    node.require(byteSize(node.fact(0).dtype) >= 4, "narrow integers");
    return node.emit("CUMSUM", {node.input(), reshaped(node.attribute("axis"), {})},
                     {{"exclusive", node.attrs["exclusive"]}, {"reverse", node.attrs["reverse"]}});
}

}  // namespace

void addReductionRules(Rules& rules) {
    for (const auto& [mode, builtin] : reducers())
        rules.imports[builtin.text()] = {
            [name = mode](OperationImport& op) { return Parts{addReduce(op, op.input(0), name)}; }};
    rules.imports.insert({{"REDUCE_ANY", logicalReduceRule("max")},
                          {"REDUCE_ALL", logicalReduceRule("min")},
                          {"ARG_MAX", extremeRule("argmax")},
                          {"ARG_MIN", extremeRule("argmin")},
                          {"TOPK_V2", {importTopK}},
                          {"SOFTMAX", {importSoftmax}},
                          {"L2_NORMALIZATION", {importL2Normalization}},
                          {"LOCAL_RESPONSE_NORMALIZATION", {importLrn}}});
    rules.imports["LOG_SOFTMAX"] = {
        [](OperationImport& op) { return op.addAll("softmax", op.inputs(), {{"log", true}}); }};
    rules.imports["CUMSUM"] = {[](OperationImport& op) {
        return op.addAll(
            "cumulative", {op.input(0)},
            {{"axis", op.requireInteger(1)}, {"exclusive", op.flag("exclusive")}, {"reverse", op.flag("reverse")}});
    }};
    rules.exports.insert({{"reduce", exportReduce},
                          {"top_k", exportTopK},
                          {"softmax", exportSoftmax},
                          {"normalize", exportNormalize},
                          {"lrn", exportLrn},
                          {"cumulative", exportCumulative}});
}

}  // namespace sw::tflite
