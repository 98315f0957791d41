#include <cmath>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/remembered.h"
#include "core/formats/tflite/rules.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"

namespace sw::tflite {
namespace {

constexpr int mostBroadcastAxes = 5;

/// A builtin that is one of our operators with fixed attributes, on the same inputs.
struct Twin {
    std::string_view builtin;
    std::string_view op;
    Fields attrs;
};

const std::vector<Twin>& twins() {
    static const std::vector<Twin> all = [] {
        std::vector<Twin> rows{{"RELU6", "clip", {{"min", 0}, {"max", 6}}},
                               {"RELU_N1_TO_1", "clip", {{"min", -1}, {"max", 1}}},
                               {"RELU_0_TO_1", "clip", {{"min", 0}, {"max", 1}}},
                               {"SELECT_V2", "select"}};
        const auto addModes = [&](std::string_view op, const Fields& builtins) {
            for (const auto& [mode, builtin] : builtins) rows.push_back({builtin.text(), op, {{"mode", mode}}});
        };
        static const Fields binary{{"sum", "ADD"},
                                   {"sub", "SUB"},
                                   {"prod", "MUL"},
                                   {"div", "DIV"},
                                   {"min", "MINIMUM"},
                                   {"max", "MAXIMUM"},
                                   {"pow", "POW"},
                                   {"squared_diff", "SQUARED_DIFFERENCE"},
                                   {"floor_mod", "FLOOR_MOD"},
                                   {"eq", "EQUAL"},
                                   {"ne", "NOT_EQUAL"},
                                   {"lt", "LESS"},
                                   {"le", "LESS_EQUAL"},
                                   {"gt", "GREATER"},
                                   {"ge", "GREATER_EQUAL"},
                                   {"logic_and", "LOGICAL_AND"},
                                   {"logic_or", "LOGICAL_OR"},
                                   {"bit_xor", "BITWISE_XOR"},
                                   {"shift_right", "RIGHT_SHIFT"}};
        static const Fields unary{{"abs", "ABS"},        {"neg", "NEG"},     {"sign", "SIGN"}, {"floor", "FLOOR"},
                                  {"ceil", "CEIL"},      {"round", "ROUND"}, {"sqrt", "SQRT"}, {"rsqrt", "RSQRT"},
                                  {"exp", "EXP"},        {"log", "LOG"},     {"sin", "SIN"},   {"cos", "COS"},
                                  {"not", "LOGICAL_NOT"}};
        static const Fields activations{{"relu", "RELU"}, {"sigmoid", "LOGISTIC"},
                                        {"tanh", "TANH"}, {"hard_swish", "HARD_SWISH"},
                                        {"elu", "ELU"},   {"prelu", "PRELU"}};
        addModes("eltwise", binary);
        addModes("unary", unary);
        addModes("activation", activations);
        return rows;
    }();
    return all;
}

/// Empty if there is none.
std::string_view twinOf(const NodeExport& node) {
    for (const Twin& twin : twins()) {
        const auto holds = [&](const Fields::Entry& entry) { return node.attrs[entry.first] == entry.second; };
        if (twin.op == node.typed.checked.op->name && std::ranges::all_of(twin.attrs, holds)) return twin.builtin;
    }
    return {};
}

Symbol unary(std::string_view mode, Symbol x) {
    return x.then("unary", {{"mode", mode}});
}

Symbol activationOf(std::string_view mode, Symbol x) {
    return x.then("activation", {{"mode", mode}});
}

Symbol chosen(Symbol condition, Symbol ifTrue, Symbol ifFalse) {
    return condition.then("select", {}, {ifTrue, ifFalse});
}

/// TFLite's arithmetic on integers is for these two.
void requireUsualType(const NodeExport& node) {
    const Fact& data = node.fact(0);
    node.require(
        data.quantization || DTypeSet{DType::Float32, DType::Int32, DType::Int64, DType::Bool}.contains(data.dtype),
        fmt::format("plain {}", toString(data.dtype)));
}

Symbol spelledOutEltwise(const NodeExport& node, Symbol a, Symbol b) {
    if (node.attrs.is("mode", "logic_xor")) return eltwise("ne", a, b);
    node.require(node.attrs.is("mode", "mod"), "the mode " + toJson(node.attrs["mode"]));
    const Symbol size = eltwise("floor_mod", unary("abs", a), unary("abs", b));
    return chosen(eltwise("lt", a, a.like(0)), unary("neg", size), size);
}

/// For a node that scales its operands or its result, or that has more than two operands.
Symbol eltwiseInSteps(const NodeExport& node, bool scales) {
    const Attributes& attrs = node.attrs;
    node.require(!scales || (isFloat(node.fact(0).dtype) && node.result().dtype == node.fact(0).dtype),
                 "factors for integers or comparisons");
    const auto scaled = [&](Symbol value, const Value& factor) {
        node.require(!factor.isText() && !factor.isList(), "factors that are inputs, or differ by channel");
        return factor.isNull() ? value : value * toNumber(factor).real();
    };
    Symbols operands = node.inputs;
    for (const std::string_view name : {"input_factors", "coefficients"})
        for (size_t k = 0; k < listOf(attrs[name]).size(); ++k)
            operands[k] = scaled(operands[k], attrs[name].list()[k]);
    const bool isMean = attrs.is("mode", "mean");
    Symbol total = operands[0];
    for (size_t k = 1; k < operands.size(); ++k)
        total = eltwise(isMean ? "sum" : attrs.word("mode"), total, operands[k]);
    if (isMean) total = total * (1.0 / static_cast<double>(operands.size()));
    total = scaled(total, attrs["output_factor"]);
    if (attrs.is("activation", "relu") && attrs.has("negative_slope"))
        return total.then("activation", {{"mode", "leaky_relu"}, {"alpha", attrs.real("negative_slope")}});
    return node.activated(total);
}

Symbols exportEltwise(NodeExport& node) {
    node.requireDefaults({"strides", "output_padding"});
    Symbols operands = node.inputs;
    const std::string& mode = node.attrs.word("mode");
    bool scales = mode == "mean";
    for (const std::string_view name : {"input_factors", "coefficients", "output_factor", "negative_slope"})
        scales = scales || node.attrs.has(name);
    if (scales || operands.size() > 2) return {eltwiseInSteps(node, scales)};
    const bool ordersBools =
        node.fact(0).dtype == DType::Bool && mode != "eq" && mode != "ne" && node.result().dtype == DType::Bool;
    const DType common = mode.starts_with("logic_") ? DType::Bool : ordersBools ? DType::Int32 : node.fact(0).dtype;
    node.require(node.result().rank() <= mostBroadcastAxes || operands[0].shape() == operands.back().shape(),
                 "broadcasting over more than 5 axes");
    node.require(byteSize(common) < 8 || !(mode.starts_with("bit_") || mode.starts_with("shift_")),
                 "bits of 64-bit integers");
    for (Symbol& operand : operands)
        if (operand.fact().dtype != common) operand = operand.then("cast", {{"dtype", toString(common)}});
    if (!mode.starts_with("bit_") && !mode.starts_with("shift_") && !mode.starts_with("logic_")) requireUsualType(node);
    const std::string_view builtin = twinOf(node);
    if (builtin.empty()) return {node.activated(spelledOutEltwise(node, operands[0], operands[1]))};
    if (node.fact(0).dtype == DType::Int64 && (mode == "div" || mode == "pow" || mode == "squared_diff"))
        return {node.again({asInt32(operands[0]), asInt32(operands[1])}, {{"exponent_dtype", {}}})
                    .then("cast", {{"dtype", "int64"}})};
    if (optionTableOf(builtin).type != 0) return node.emit(builtin, operands, node.activation());
    if (!node.attrs.is("activation", "none")) return {node.activated(node.again(node.inputs, {{"activation", {}}}))};
    return node.emit(builtin, operands);
}

Symbols exportUnary(NodeExport& node) {
    const Symbol x = node.input();
    const std::string& mode = node.attrs.word("mode");
    requireUsualType(node);
    const bool isPlainInteger = isInteger(x.fact().dtype) && !x.fact().quantization;
    if (isPlainInteger && mode == "abs") return {eltwise("max", x, unary("neg", x))};
    node.require(!isPlainInteger || mode == "neg", "integers");
    if (const std::string_view builtin = twinOf(node); !builtin.empty()) return node.emit(builtin, {x});
    if (mode == "reciprocal") return {x.like(1) / x};
    if (mode == "tan") return {unary("sin", x) / unary("cos", x)};
    if (mode == "is_nan") return {eltwise("ne", x, x)};
    if (mode.ends_with("inf"))
        return {
            eltwise("eq", mode == "is_inf" ? unary("abs", x) : x, x.like(mode == "is_neg_inf" ? -INFINITY : INFINITY))};
    node.require(mode == "sinh" || mode == "cosh", "the mode " + quote(mode));
    return {eltwise(mode == "sinh" ? "sub" : "sum", unary("exp", x), unary("exp", unary("neg", x))) * 0.5};
}

Symbol spelledOutActivation(const NodeExport& node, double alpha, double beta) {
    const Symbol x = node.input();
    const std::string& mode = node.attrs.word("mode");
    const auto negativeOf = [&](Symbol scaled) {
        return activationOf("elu", eltwise("min", scaled, x.like(0))) * alpha;
    };
    if (mode == "elu" || mode == "selu") return (activationOf("relu", x) + negativeOf(x)) * (mode == "elu" ? 1 : beta);
    if (mode == "celu") return activationOf("relu", x) + negativeOf(x * (1 / alpha));
    if (mode == "hard_sigmoid") return (x * (6 * alpha) + 6 * beta).then("clip", {{"min", 0}, {"max", 6}}) * (1.0 / 6);
    if (mode == "silu") return x * activationOf("sigmoid", x * alpha);
    if (mode == "softplus")
        return activationOf("relu", x) + unary("log", unary("exp", unary("neg", unary("abs", x))) + 1);
    if (mode == "mish") return x * activationOf("tanh", activationOf("softplus", x));
    if (mode == "softsign") return x / (unary("abs", x) + 1);
    if (mode == "thresholded_relu") return chosen(eltwise("gt", x, x.like(alpha)), x, x.like(0));
    if (mode == "shrink")
        return chosen(eltwise("gt", unary("abs", x), x.like(alpha)), x - unary("sign", x) * beta, x.like(0));
    if (mode == "affine") return x * alpha + beta;
    node.require(mode == "scaled_tanh", "the mode " + quote(mode));
    return activationOf("tanh", x * beta) * alpha;
}

Symbols exportActivation(NodeExport& node) {
    const Symbol x = node.input();
    const ops::ActivationMode& mode = ops::rowOf(ops::activationModes(), node.attrs.word("mode"));
    const double alpha = node.attrs.has("alpha") ? node.attrs.real("alpha") : mode.alpha.value_or(1);
    const double beta = node.attrs.has("beta") ? node.attrs.real("beta") : mode.beta.value_or(0);
    if (isInteger(x.fact().dtype) && !x.fact().quantization) {
        node.require(mode.name == "relu", "integers");
        return {eltwise("max", x, x.like(0))};
    }
    if (mode.name == "leaky_relu") return node.emit("LEAKY_RELU", {x}, {{"alpha", alpha}});
    if (mode.name.starts_with("gelu")) return node.emit("GELU", {x}, {{"approximate", mode.name != "gelu"}});
    if (const std::string_view builtin = twinOf(node); !builtin.empty() && (mode.name != "elu" || alpha == 1))
        return node.emit(builtin, node.inputs);
    return {spelledOutActivation(node, alpha, beta)};
}

Symbols exportClip(NodeExport& node) {
    Symbol x = node.input();
    if (isFloat(x.fact().dtype) || x.fact().quantization) {
        if (const std::string_view builtin = twinOf(node); !builtin.empty()) return node.emit(builtin, {x});
        if (node.attrs["min"] == 0 && !node.attrs.has("max")) return node.emit("RELU", {x});
    }
    for (const auto& [bound, mode] : {std::pair{"min", "max"}, {"max", "min"}})
        if (node.attrs.has(bound))
            x = eltwise(
                mode, x,
                node.attrs.isWired(bound) ? node.inputs[node.portOf(bound)] : x.like(toNumber(node.attrs[bound])));
    return {x};
}

Symbols exportBiasAdd(NodeExport& node) {
    Shape along(node.input().rank() - node.axis("axis", node.input().rank()), 1);
    along[0] = node.input(1).shape()[0];
    return {node.input() + (along.size() == 1 ? node.input(1) : reshaped(node.input(1), along))};
}

Symbols exportCast(NodeExport& node) {
    const DType from = node.fact(0).dtype;
    const DType to = node.result().dtype;
    if (from == to) return {node.input()};
    node.require(traitsOf(from).bits != 4 && traitsOf(to).bits != 4 && from != DType::UInt64 && to != DType::UInt64 &&
                     (!isFloat(to) || traitsOf(to).bits > 8),
                 fmt::format("{} to {}", toString(from), toString(to)));
    return node.emit(node.attrs.boolean("reinterpret") ? "BITCAST" : "CAST", {node.input()});
}

Symbols exportQuantize(NodeExport& node) {
    node.require(node.result().quantization && node.typed.checked.outputCount == 1,
                 "a scale or zero point that is wired or dynamic");
    node.require(DTypeSet{DType::Int8, DType::UInt8, DType::Int16}.contains(node.result().dtype) &&
                     node.fact(0).dtype != DType::Int32,
                 "these types");
    if (!node.attrs.is("rounding_rule", "tflite"))
        node.writer.note("quantized results now round as TFLite's do, and so may be a step away");
    return node.emit("QUANTIZE", {node.input()});
}

Symbols exportDequantize(NodeExport& node) {
    Symbol stored = node.input();
    node.require(node.result().dtype == DType::Float32 &&
                     DTypeSet{DType::Int8, DType::UInt8, DType::Int16}.contains(stored.fact().dtype),
                 "these types");
    if (stored.fact().quantization) return node.emit("DEQUANTIZE", {stored});
    const std::optional<Tensor> zeroPoints = node.attrs.isWired("zero_point") && node.inputs.back().data()
                                                 ? *node.inputs.back().data()
                                                 : node.numbers("zero_point", DType::Int64);
    const Tensor* wired = node.attrs.isWired("scale") ? node.inputs[node.portOf("scale")].data() : nullptr;
    const std::optional<Tensor> steps = wired ? *wired : node.numbers("scale", DType::Float32);
    node.require(stored.data() && steps && zeroPoints && node.attrs["block"] == 0,
                 "a scale apart from its tensor, but for weights");
    stored = node.writer.constant(*stored.data());
    TensorEntry& entry = node.writer.entry(stored);
    entry.name = node.writer.entry(node.input()).name;
    entry.scales.axis = steps->count() > 1 ? node.axis("axis", stored.rank()) : 0;
    for (int64_t k = 0; k < steps->count(); ++k) {
        entry.scales.steps.push_back(steps->at(k).as<float>());
        entry.scales.zeroPoints.push_back(zeroPoints->at(k % zeroPoints->count()).integer());
    }
    return node.emit("DEQUANTIZE", {stored}, {}, steps->count() > 1 ? 5 : 2);
}

Parts importQuantize(OperationImport& op) {
    const std::optional<Quantization> grid = quantizationOf(op.result());
    if (!grid) throw Unsupported("its result does not have one scale");
    return {op.add("quantize", {op.input(0)},
                   {{"dtype", op.result().type},
                    {"scale", grid->scale},
                    {"zero_point", grid->zeroPoint},
                    {"rounding_rule", "tflite"}})};
}

Parts importDequantize(OperationImport& op) {
    return {op.tensor(0).type == "float16" ? op.asResult(op.input(0)) : op.add("dequantize", {op.input(0)})};
}

Parts importFloorDiv(OperationImport& op) {
    Part a = op.input(0);
    const Part b = op.input(1);
    if (isFloat(a.fact.dtype))
        return {op.add("unary", {op.add("eltwise", {a, b}, {{"mode", "div"}})}, {{"mode", "floor"}})};
    a = op.add("eltwise", {a, op.add("eltwise", {a, b}, {{"mode", "floor_mod"}})}, {{"mode", "sub"}});
    return {op.add("eltwise", {a, b}, {{"mode", "div"}})};
}

/// A vector of conditions picks along the first axis.
Parts importSelect(OperationImport& op) {
    Part condition = op.input(0);
    Dims added;
    for (int64_t axis = 1; condition.fact.rank() == 1 && axis < op.input(1).fact.rank(); ++axis) added.push_back(axis);
    if (!added.empty()) condition = op.add("unsqueeze", {condition}, {{"axes", added}});
    return {op.add("select", {condition, op.input(1), op.input(2)})};
}

}  // namespace

void addElementwiseRules(Rules& rules) {
    for (const Twin& twin : twins())
        rules.imports[std::string(twin.builtin)] = {[&twin](OperationImport& op) {
            return op.addAll(twin.op, op.inputs(), merged(twin.attrs, op.activation()));
        }};
    const auto kept = [&](const char* builtin, Parts (*rule)(OperationImport&)) {
        rules.imports[builtin] = {rule, ImportRule::Kept};
    };
    kept("ADD_N", [](OperationImport& op) { return op.addAll("eltwise", op.inputs(), {{"mode", "sum"}}); });
    kept("SQUARE",
         [](OperationImport& op) { return op.addAll("eltwise", {op.input(0), op.input(0)}, {{"mode", "prod"}}); });
    kept("FLOOR_DIV", importFloorDiv);
    kept("SELECT", importSelect);
    rules.imports["LEAKY_RELU"] = {[](OperationImport& op) {
        return op.addAll("activation", op.inputs(), {{"mode", "leaky_relu"}, {"alpha", op.option("alpha")}});
    }};
    rules.imports["GELU"] = {[](OperationImport& op) {
        return op.addAll("activation", op.inputs(), {{"mode", op.flag("approximate") ? "gelu_tanh" : "gelu"}});
    }};
    rules.imports["CAST"] = {[](OperationImport& op) {
        op.readOptions = {"from", "to"};
        return op.addAll("cast", op.inputs(), {{"dtype", op.result().type}});
    }};
    rules.imports["BITCAST"] = {[](OperationImport& op) {
        return op.addAll("cast", op.inputs(), {{"dtype", op.result().type}, {"reinterpret", true}});
    }};
    rules.imports["QUANTIZE"] = {importQuantize};
    rules.imports["DEQUANTIZE"] = {importDequantize};

    const auto passOn = [](NodeExport& node) { return Symbols{node.input()}; };
    rules.exports.insert({{"eltwise", exportEltwise},
                          {"unary", exportUnary},
                          {"activation", exportActivation},
                          {"clip", exportClip},
                          {"bias_add", exportBiasAdd},
                          {"select", [](NodeExport& node) { return node.emit("SELECT_V2", node.inputs); }},
                          {"cast", exportCast},
                          {"quantize", exportQuantize},
                          {"dequantize", exportDequantize},
                          {"identity", passOn},
                          {"dropout", passOn}});
}

}  // namespace sw::tflite
