#include <numbers>

#include <algorithm>
#include <cmath>
#include "core/formats/onnx/rules.h"

// Functions of one tensor: unary, activation, clip and softmax.
namespace sw::onnx {
namespace {

struct FunctionName {
    std::string_view mode;
    std::string_view type;
    /// ONNX's names for our alpha and beta, where it has them.
    std::string_view alpha;
    std::string_view beta;
    int since = oldestOpset;
};

constexpr auto unaryNames = std::to_array<FunctionName>({{"abs", "Abs"},
                                                         {"neg", "Neg"},
                                                         {"sign", "Sign"},
                                                         {"floor", "Floor"},
                                                         {"ceil", "Ceil"},
                                                         {"round", "Round"},
                                                         {"reciprocal", "Reciprocal"},
                                                         {"sqrt", "Sqrt"},
                                                         {"exp", "Exp"},
                                                         {"log", "Log"},
                                                         {"sin", "Sin"},
                                                         {"cos", "Cos"},
                                                         {"tan", "Tan"},
                                                         {"asin", "Asin"},
                                                         {"acos", "Acos"},
                                                         {"atan", "Atan"},
                                                         {"sinh", "Sinh", "", "", 9},
                                                         {"cosh", "Cosh", "", "", 9},
                                                         {"asinh", "Asinh", "", "", 9},
                                                         {"acosh", "Acosh", "", "", 9},
                                                         {"atanh", "Atanh", "", "", 9},
                                                         {"bit_not", "BitwiseNot", "", "", 18},
                                                         {"erf", "Erf"},
                                                         {"not", "Not"},
                                                         {"is_nan", "IsNaN"}});

constexpr auto activationNames = std::to_array<FunctionName>({{"relu", "Relu"},
                                                              {"leaky_relu", "LeakyRelu", "alpha"},
                                                              {"elu", "Elu", "alpha"},
                                                              {"selu", "Selu", "alpha", "gamma"},
                                                              {"sigmoid", "Sigmoid"},
                                                              {"hard_sigmoid", "HardSigmoid", "alpha", "beta"},
                                                              {"hard_swish", "HardSwish", "", "", 14},
                                                              {"mish", "Mish", "", "", 18},
                                                              {"celu", "Celu", "alpha", "", 12},
                                                              {"softsign", "Softsign"},
                                                              {"thresholded_relu", "ThresholdedRelu", "alpha", "", 10},
                                                              {"shrink", "Shrink", "lambd", "bias", 9},
                                                              {"softplus", "Softplus"},
                                                              {"tanh", "Tanh"}});

void importActivation(NodeImport& node, const FunctionName& name) {
    node.become("activation", 1, {{"mode", name.mode}});
    if (!name.alpha.empty()) node.copy(name.alpha, "alpha");
    if (!name.beta.empty()) node.copy(name.beta, "beta");
}

void importIsInf(NodeImport& node) {
    const bool negative = node.integer("detect_negative", 1) != 0;
    const bool positive = node.integer("detect_positive", 1) != 0;
    if (!negative && !positive) {
        const Wire shape = node.parts.add("shape", "shape_of", {node.requiredPort(0, "data")});
        node.results({{"result", node.parts.add("never", "filled", {shape},
                                                {{"dtype", "bool"}, {"value", 0}, {"shape", "wired"}})}});
        return;
    }
    node.become("unary", 1, {{"mode", !negative ? "is_pos_inf" : !positive ? "is_neg_inf" : "is_inf"}});
}

void importGelu(NodeImport& node) {
    const bool byTanh = node.text("approximate", "none") == "tanh";
    if (!byTanh) node.require("approximate", "none");
    node.become("activation", 1, {{"mode", byTanh ? "gelu_tanh" : "gelu"}});
}

void importPrelu(NodeImport& node) {
    if (node.opset < oldestOpset)
        throw Unsupported("before opset {} its slope did not broadcast as it does now", oldestOpset);
    node.become("activation", 2, {{"mode", "prelu"}});
}

void importClip(NodeImport& node) {
    node.become("clip");
    for (int input = 1; std::string_view bound : {"min", "max"}) {
        if (node.opset < 11) {
            node.copy(bound, bound);
        } else {
            node.wire(input++, bound);
        }
    }
    const bool isOpen = !node.soFar().attrs.find("min") || !node.soFar().attrs.find("max");
    node.set("finite", isOpen && (!node.factIfKnown(0) || isFloat(node.fact(0).dtype)));
}

void importSoftmax(NodeImport& node) {
    const int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
    node.become("softmax", 1,
                {{"axis", axis},
                 {"log", node.operation.type == "LogSoftmax"},
                 {"hard", node.operation.type == "Hardmax"},
                 {"flatten", node.opset < 13 && axis != -1}});
}

Symbols exportUnary(NodeExport& node) {
    const std::string& mode = node.attrs.word("mode");
    if (const auto* name = std::ranges::find(unaryNames, mode, &FunctionName::mode); name != unaryNames.end()) {
        node.need(name->since);
        return {
            node.emit(name->type, {node.input(0)}, {}, mode == "is_nan" ? std::optional(DType::Bool) : std::nullopt)};
    }
    if (mode == "rsqrt") return {node.emit("Reciprocal", {node.emit("Sqrt", {node.input(0)})})};
    Fields signs;
    if (mode != "is_inf") signs.set(mode == "is_pos_inf" ? "detect_negative" : "detect_positive", 0);
    return {node.emit("IsInf", {node.input(0)}, signs, DType::Bool)};
}

/// The activations that are x times a function of x.
Symbol gateOf(NodeExport& node, std::string_view mode, const Symbol& x) {
    if (mode == "silu")
        return node.emit("Sigmoid",
                         {node.attrs.has("alpha") ? node.withNumber("Mul", x, node.attrs.real("alpha")) : x});
    if (mode == "mish") return node.emit("Tanh", {node.emit("Softplus", {x})});
    if (mode == "hard_swish")
        return node.emit("HardSigmoid", {x}, {{"alpha", floatAttribute(1.0 / 6)}, {"beta", floatAttribute(0.5)}});
    Symbol curve;
    if (mode == "gelu") {
        curve = node.emit("Erf", {node.withNumber("Div", x, std::numbers::sqrt2)});
    } else {
        const Symbol cubic = node.emit("Add", {x, node.withNumber("Mul", node.withNumber("Pow", x, 3), 0.044715)});
        curve = node.emit("Tanh", {node.withNumber("Mul", cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)});
    }
    return node.withNumber("Mul", node.withNumber("Add", curve, 1), 0.5);
}

Symbol exportPrelu(NodeExport& node) {
    const Symbol x = node.input(0);
    // ONNX's broadcasts the slope only, and ONNX Runtime's takes floats only.
    if (isFloat(typeOf(x)) && node.result().shape == node.fact(0).shape) return node.emit("PRelu", {x, node.input(1)});
    return node.emit("Where",
                     {node.compare("Less", x, node.scalar(typeOf(x), 0)), node.emit("Mul", {x, node.input(1)}), x});
}

Symbols exportActivation(NodeExport& node) {
    const std::string& mode = node.attrs.word("mode");
    const Symbol x = node.input(0);
    if (mode == "prelu") return {exportPrelu(node)};
    if (x.dtype && !isFloat(*x.dtype)) return {node.clip(x, 0, std::nullopt)};
    if (mode.starts_with("gelu") && node.opset >= 20)
        return {node.emit("Gelu", {x}, mode == "gelu" ? Fields() : Fields{{"approximate", "tanh"}})};
    const auto parameter = [&](std::string_view which, double usual) {
        return node.attrs.has(which) ? node.attrs.real(which) : usual;
    };
    if (mode == "affine")
        return {node.withNumber("Add", node.withNumber("Mul", x, parameter("alpha", 1)), parameter("beta", 0))};
    if (mode == "scaled_tanh")
        return {node.withNumber("Mul", node.emit("Tanh", {node.withNumber("Mul", x, parameter("beta", 1))}),
                                parameter("alpha", 1))};
    const auto* name = std::ranges::find(activationNames, mode, &FunctionName::mode);
    if (name != activationNames.end() && mode != "hard_swish" && mode != "mish") node.need(name->since);
    if (name == activationNames.end() || node.opset < name->since) {
        const Symbol wide = x.dtype ? node.cast(x, node.realType()) : x;
        const Symbol gated = node.emit("Mul", {wide, gateOf(node, mode, wide)});
        return {x.dtype ? node.cast(gated, *x.dtype) : gated};
    }
    Fields parameters;
    if (!name->alpha.empty() && node.attrs.has("alpha"))
        parameters.set(name->alpha, floatAttribute(node.attrs.real("alpha")));
    if (!name->beta.empty() && node.attrs.has("beta"))
        parameters.set(name->beta, floatAttribute(node.attrs.real("beta")));
    return {node.emit(name->type, {x}, parameters)};
}

Symbols exportClip(NodeExport& node) {
    Symbol x = node.input(0);
    // ONNX takes a bound that is left out to be the largest finite value.
    const bool hasInfinity = x.dtype && isFloat(*x.dtype);
    const auto written = [&](std::string_view name, double unbounded) -> std::optional<Number> {
        if (node.attrs.has(name) && !node.attrs.isWired(name)) return toNumber(node.attrs[name]);
        if (!hasInfinity || (node.attrs.boolean("finite") && !node.attrs.has(name))) return std::nullopt;
        return unbounded;
    };
    const std::optional<Number> lowest = written("min", -INFINITY);
    const std::optional<Number> highest = written("max", INFINITY);
    if (node.inputCount() == 1) return {node.clip(x, lowest, highest)};
    const auto bound = [&](std::string_view name, const std::optional<Number>& number) {
        return node.attrs.isWired(name) ? node.input(node.portOf(name)) : node.clipBound(x, number);
    };
    if (node.opset >= 11) return {node.emit("Clip", {x, bound("min", lowest), bound("max", highest)})};
    node.need(8);
    // The lower bound goes first, so that the upper wins where they cross.
    if (node.attrs.isWired("min")) x = node.emit("Max", {x, bound("min", {})});
    if (node.inputCount() == 2) x = node.clip(x, lowest, highest);
    return {node.attrs.isWired("max") ? node.emit("Min", {x, bound("max", {})}) : x};
}

Symbols exportSoftmax(NodeExport& node) {
    const std::string_view type = node.attrs.boolean("hard")  ? "Hardmax"
                                  : node.attrs.boolean("log") ? "LogSoftmax"
                                                              : "Softmax";
    const Symbol x = node.input(0);
    const int64_t axis = node.attrs.integer("axis");
    const bool flattens = node.attrs.boolean("flatten");
    if (flattens == (node.opset < 13) || axis == -1 || axis == node.rank() - 1)
        return {node.emit(type, {x}, {{"axis", node.axis(axis)}})};
    if (flattens) {
        const Symbol rows = node.emit(type, {node.emit("Flatten", {x}, {{"axis", axis}})});
        return {node.emit("Reshape", {rows, node.emit("Shape", {x}, {}, DType::Int64)})};
    }
    Dims order = axisRange(0, node.rank());
    std::swap(order[node.frontAxis("axis")], order.back());
    return {node.transpose(node.emit(type, {node.transpose(x, order)}, {{"axis", node.rank() - 1}}), order)};
}

}  // namespace

void addFunctionRules(Rules& rules) {
    for (const FunctionName& name : unaryNames) {
        rules.imports[name.type] = [name](NodeImport& node) { node.become("unary", 1, {{"mode", name.mode}}); };
    }
    for (const FunctionName& name : activationNames) {
        rules.imports[name.type] = [name](NodeImport& node) { importActivation(node, name); };
    }
    rules.imports["Swish"] = [](NodeImport& node) {
        node.become("activation", 1, {{"mode", "silu"}});
        if (const Value alpha = node.take("alpha"); alpha != 1) node.copy("alpha", "alpha");
    };
    rules.imports["IsInf"] = importIsInf;
    rules.imports["Gelu"] = importGelu;
    rules.imports["PRelu"] = importPrelu;
    rules.imports["Clip"] = importClip;
    rules.imports["Hardmax"] = rules.imports["Softmax"] = rules.imports["LogSoftmax"] = importSoftmax;
    rules.exports["unary"] = exportUnary;
    rules.exports["activation"] = exportActivation;
    rules.exports["clip"] = exportClip;
    rules.exports["softmax"] = exportSoftmax;
}

}  // namespace sw::onnx
