#include <algorithm>
#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

struct ReduceName {
    std::string_view mode;
    std::string_view type;
    /// The opset from which the axes are an input.
    int wiredSince = 18;
};

constexpr auto reduceNames = std::to_array<ReduceName>({{"sum", "ReduceSum", 13},
                                                        {"mean", "ReduceMean"},
                                                        {"max", "ReduceMax"},
                                                        {"min", "ReduceMin"},
                                                        {"prod", "ReduceProd"},
                                                        {"l2", "ReduceL2"},
                                                        {"l1", "ReduceL1"},
                                                        {"sum_square", "ReduceSumSquare"},
                                                        {"log_sum", "ReduceLogSum"},
                                                        {"log_sum_exp", "ReduceLogSumExp"}});

void importReduce(NodeImport& node, const ReduceName& name) {
    node.become("reduce", 1, {{"mode", name.mode}});
    node.copyOrWire("axes", "axes", name.wiredSince);
    node.copyFlag("keepdims", "keep_dims");
    node.copyFlag("noop_with_empty_axes", "skip_if_no_axes");
}

void importArgReduce(NodeImport& node) {
    node.become(
        "reduce", 1,
        {{"mode", node.operation.type == "ArgMax" ? "argmax" : "argmin"}, {"axes", Dims{node.integer("axis", 0)}}});
    node.copyFlag("keepdims", "keep_dims");
    node.copyFlag("select_last_index", "last_index");
}

Symbol exportArgReduce(NodeExport& node, Fields attributes) {
    Dims axes = node.axes("axes");
    if (node.attrs.isWired("axes")) {
        const auto& known = node.fact(node.portOf("axes")).constant;
        if (!known) throw Error("ONNX needs to know the axis of {} before the graph runs", node.attrs.word("mode"));
        if (known->count() > 0) axes = {node.axis(known->at(0).integer())};
    }
    attributes.set("axis", axes.empty() ? 0 : axes[0]);
    if (node.attrs.boolean("last_index")) {
        node.need(12);
        attributes.set("select_last_index", 1);
    }
    return node.emit(node.attrs.is("mode", "argmax") ? "ArgMax" : "ArgMin", {node.input(0)}, attributes, DType::Int64);
}

Symbol reduceAs(NodeExport& node, const ReduceName& name, const Symbol& x, Fields attributes) {
    const bool skips = node.attrs.boolean("skip_if_no_axes");
    if (node.attrs.isWired("axes")) {
        node.need(name.wiredSince);
        if (skips) attributes.set("noop_with_empty_axes", 1);
        return node.emit(name.type, {x, node.operand("axes", DType::Int64)}, attributes);
    }
    const Dims axes = node.axes("axes");
    if (axes.empty() && skips) {
        if (name.mode == "l1" || name.mode == "l2") return node.emit("Abs", {x});
        return name.mode == "sum_square" ? node.emit("Mul", {x, x})
               : name.mode == "log_sum"  ? node.emit("Log", {x})
                                         : x;
    }
    return node.reduce(name.type, x, axes, attributes);
}

Symbols exportReduce(NodeExport& node) {
    const Fields attributes{{"keepdims", node.attrs.boolean("keep_dims") ? 1 : 0}};
    const auto* name = std::ranges::find(reduceNames, node.attrs.word("mode"), &ReduceName::mode);
    if (name == reduceNames.end()) return {exportArgReduce(node, attributes)};
    const Symbol x = node.input(0);
    if ((name->mode != "l2" && !name->mode.starts_with("log")) || !x.dtype || isFloat(*x.dtype))
        return {reduceAs(node, *name, x, attributes)};
    return {node.saturate(reduceAs(node, *name, node.cast(x, node.realType()), attributes), *x.dtype)};
}

}  // namespace

void addReduceRules(Rules& rules) {
    for (const ReduceName& name : reduceNames) {
        rules.imports[name.type] = [name](NodeImport& node) { importReduce(node, name); };
    }
    rules.imports["ArgMax"] = rules.imports["ArgMin"] = importArgReduce;
    rules.exports["reduce"] = exportReduce;
    for (const auto& [type, since, mode] : {std::tuple{"CumSum", 11, "sum"}, {"CumProd", 26, "prod"}})
        rules.add({type, since, "cumulative", {0}, {{"mode", mode}}, {{"exclusive"}, {"reverse"}}, {{1, "axis"}}});
}

}  // namespace sw::onnx
