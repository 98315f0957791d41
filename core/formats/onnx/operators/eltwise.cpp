#include <algorithm>
#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

struct FoldName {
    std::string_view mode;
    std::string_view type;
};

/// The modes that are one of ONNX's binary operators.
constexpr auto foldNames = std::to_array<FoldName>({{"sum", "Add"},
                                                    {"sub", "Sub"},
                                                    {"prod", "Mul"},
                                                    {"div", "Div"},
                                                    {"pow", "Pow"},
                                                    {"min", "Min"},
                                                    {"max", "Max"},
                                                    {"eq", "Equal"},
                                                    {"lt", "Less"},
                                                    {"le", "LessOrEqual"},
                                                    {"gt", "Greater"},
                                                    {"ge", "GreaterOrEqual"},
                                                    {"logic_and", "And"},
                                                    {"logic_or", "Or"},
                                                    {"logic_xor", "Xor"},
                                                    {"bit_and", "BitwiseAnd"},
                                                    {"bit_or", "BitwiseOr"},
                                                    {"bit_xor", "BitwiseXor"}});

void importVariadic(NodeImport& node, std::string_view mode) {
    if (node.inputCount() == 1) {
        node.become("identity");
    } else {
        node.become("eltwise", node.inputCount(), {{"mode", mode}});
    }
}

void importPow(NodeImport& node) {
    node.become("eltwise", 2, {{"mode", "pow"}});
    const Fact* base = node.factIfKnown(0);
    const Fact* exponent = node.factIfKnown(1);
    if (!base || !exponent)
        node.set("exponent_dtype", "any");
    else if (base->dtype != exponent->dtype)
        node.set("exponent_dtype", toString(exponent->dtype));
}

bool isIntegerSymbol(const Symbol& symbol) {
    return symbol.dtype && isInteger(*symbol.dtype);
}

Symbol exportMod(NodeExport& node, const Symbol& a, const Symbol& b) {
    // ONNX Runtime takes this remainder in double, which is too short for int64.
    if (a.dtype == DType::Int64) return node.emit("Sub", {a, node.emit("Mul", {node.emit("Div", {a, b}), b})});
    return node.emit("Mod", {a, b}, {{"fmod", 1}});
}

Symbol exportFloorMod(NodeExport& node, const Symbol& a, const Symbol& b) {
    if (!isFloat(typeOf(a))) return node.emit("Mod", {a, b});
    const Symbol rest = exportMod(node, a, b);
    const Symbol signs = node.emit("Mul", {node.emit("Sign", {rest}), node.emit("Sign", {b})});
    return node.emit("Where",
                     {node.compare("Less", signs, node.scalar(typeOf(a), 0)), node.emit("Add", {rest, b}), rest});
}

bool keepsExponentWhole(const NodeExport& node, const Symbol& exponent) {
    return node.opset >= 12 && node.attrs.has("exponent_dtype") && !node.attrs.has("input_factors") &&
           (exponent.dtype == DType::Int32 || exponent.dtype == DType::Int64);
}

Symbol exportPow(NodeExport& node, const Symbol& base, const Symbol& exponent) {
    if (isIntegerSymbol(base)) node.need(12);
    if (!base.dtype || !exponent.dtype || base.dtype == exponent.dtype) return node.emit("Pow", {base, exponent});
    // As a float, a large exponent would no longer be odd.
    if (isFloat(*base.dtype) && !keepsExponentWhole(node, exponent))
        return node.emit("Pow", {base, node.cast(exponent, *base.dtype)});
    return node.emit("Pow", {base, byteSize(*exponent.dtype) < 4 ? node.cast(exponent, node.realType()) : exponent});
}

Symbol exportComparison(NodeExport& node, std::string_view mode, const Symbol& a, const Symbol& b) {
    if (mode == "ne") return node.emit("Not", {node.compare("Equal", a, b)});
    if (node.opset < 12 && (mode == "le" || mode == "ge")) {
        return node.emit("Or", {node.compare(mode == "le" ? "Less" : "Greater", a, b), node.compare("Equal", a, b)});
    }
    return node.compare(std::ranges::find(foldNames, mode, &FoldName::mode)->type, a, b);
}

bool isComparison(std::string_view mode) {
    return mode == "eq" || mode == "ne" || mode == "lt" || mode == "le" || mode == "gt" || mode == "ge";
}

Symbol combine(NodeExport& node, std::string_view mode, const Symbol& a, const Symbol& b) {
    if (isComparison(mode)) return exportComparison(node, mode, a, b);
    if (mode == "mod") return exportMod(node, a, b);
    if (mode == "floor_mod") return exportFloorMod(node, a, b);
    if (mode == "pow") return exportPow(node, a, b);
    if (mode.starts_with("bit_")) node.need(18);
    if (mode.starts_with("shift_")) {
        if (a.dtype && isSigned(*a.dtype)) throw Error("ONNX shifts only unsigned integers");
        node.need(11);
        return node.emit("BitShift", {a, b}, {{"direction", mode == "shift_left" ? "LEFT" : "RIGHT"}});
    }
    if (mode == "squared_diff") {
        const Symbol difference = node.emit("Sub", {a, b});
        return node.emit("Mul", {difference, difference});
    }
    const std::string_view type = mode == "mean" ? "Add" : std::ranges::find(foldNames, mode, &FoldName::mode)->type;
    return mode.starts_with("logic") ? node.emit(type, {node.cast(a, DType::Bool), node.cast(b, DType::Bool)})
                                     : node.emit(type, {a, b});
}

Symbol fold(NodeExport& node, const Symbols& operands) {
    const std::string& mode = node.attrs.word("mode");
    if (mode == "min" || mode == "max") {
        // Opset 7 does not broadcast these.
        for (int port = 1; node.opset < 8 && port < std::ssize(operands); ++port) {
            if (node.fact(port).shape != node.fact(0).shape || node.attrs.has("strides") ||
                node.attrs.has("input_factors"))
                node.need(8);
        }
        return node.emit(mode == "min" ? "Min" : "Max", operands);
    }
    Symbol folded = operands[0];
    for (size_t k = 1; k < operands.size(); ++k) folded = combine(node, mode, folded, operands[k]);
    return mode == "mean" ? node.withNumber("Div", folded, operands.size()) : folded;
}

Symbol applyStrides(NodeExport& node, int port) {
    const Dims all = node.attrs.has("strides") ? integersOf(node.attrs["strides"].list()[port]) : Dims();
    Dims ends;
    Dims axes;
    Dims steps;
    for (int axis = 0; axis < std::ssize(all); ++axis) {
        if (all[axis] == 1) continue;
        // Stopping a step short of the end keeps floor(n / step) elements.
        ends.push_back(1 - all[axis]);
        axes.push_back(axis);
        steps.push_back(all[axis]);
    }
    return axes.empty() ? node.input(port) : node.slice(node.input(port), Dims(axes.size()), ends, axes, steps);
}

Symbol applyFactor(NodeExport& node, const Symbol& symbol, const Value& factor, int& wiredPort) {
    if (factor.isNull()) return symbol;
    if (factor.isNumber()) return node.withNumber("Mul", symbol, factor.real());
    const Symbol vector = factor.isText() ? node.input(wiredPort++) : node.constant(toTensor(factor, node.realType()));
    const int rank = node.result().rank();
    return node.emit(
        "Mul",
        {symbol, node.alongAxis(vector, static_cast<int>(node.attrs.integer("channel_axis") + rank) % rank, rank)});
}

Symbol roundHalvesAway(NodeExport& node, const Symbol& symbol) {
    // Adding a half first would round the float just below a half up.
    const Symbol magnitude = node.emit("Abs", {symbol});
    const Symbol whole = node.emit("Floor", {magnitude});
    const Symbol isDown = node.compare("Less", node.emit("Sub", {magnitude, whole}), node.scalar(node.realType(), 0.5));
    return node.emit(
        "Mul", {node.emit("Where", {isDown, whole, node.withNumber("Add", whole, 1)}), node.emit("Sign", {symbol})});
}

int countOperands(const NodeExport& node) {
    int count = node.inputCount() - (node.attrs["output_factor"].isText() ? 1 : 0);
    if (node.attrs.has("input_factors"))
        count -= static_cast<int>(std::ranges::count_if(node.attrs["input_factors"].list(), &Value::isText));
    return count;
}

/// Whether the steps run in float32. A float16 is rounded only once, so it needs that for any but a single step.
bool computesInFloat(const NodeExport& node) {
    const Attributes& attrs = node.attrs;
    for (std::string_view name : {"input_factors", "coefficients", "output_factor", "negative_slope"}) {
        if (attrs.has(name)) return true;
    }
    const bool hasSteps = countOperands(node) > 2 || attrs.is("mode", "squared_diff") ||
                          attrs.is("mode", "floor_mod") || attrs.has("exponent_dtype");
    return attrs.is("mode", "mean") || (node.input(0).dtype == DType::Float16 && hasSteps);
}

Symbols exportEltwise(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    const bool inFloat = computesInFloat(node);
    const int count = countOperands(node);
    int wiredPort = count;
    Symbols operands;
    for (int port = 0; port < count; ++port) {
        Symbol operand = applyStrides(node, port);
        if (inFloat && (port == 0 || !keepsExponentWhole(node, operand))) operand = node.cast(operand, node.realType());
        for (std::string_view name : {"input_factors", "coefficients"}) {
            if (attrs.has(name)) operand = applyFactor(node, operand, attrs[name].list()[port], wiredPort);
        }
        operands.push_back(operand);
    }
    Symbol result = applyFactor(node, fold(node, operands), attrs["output_factor"], wiredPort);
    const bool leaks =
        attrs.is("activation", "relu") && attrs.has("negative_slope") && attrs.real("negative_slope") != 0;
    result = leaks ? node.emit("LeakyRelu", {result}, {{"alpha", floatAttribute(attrs.real("negative_slope"))}})
                   : node.activate(result);
    if (inFloat && result.dtype != DType::Bool) {
        const DType stored = node.fact(0).dtype;
        result = isFloat(stored) ? node.cast(result, stored) : node.saturate(roundHalvesAway(node, result), stored);
    }
    return {node.pad(result, flatten(attrs.pairs("output_padding")), 0)};
}

Symbols exportBiasAdd(NodeExport& node) {
    const Symbol bias = node.attrs.integer("axis") == -1
                            ? node.input(1)
                            : node.alongAxis(node.input(1), node.frontAxis("axis"), node.rank());
    return {node.emit("Add", {node.input(0), bias})};
}

}  // namespace

void addEltwiseRules(Rules& rules) {
    for (const FoldName& name : foldNames) {
        rules.imports[name.type] = [name](NodeImport& node) { node.become("eltwise", 2, {{"mode", name.mode}}); };
    }
    for (FoldName name : {FoldName{"sum", "Sum"}, {"mean", "Mean"}, {"min", "Min"}, {"max", "Max"}}) {
        rules.imports[name.type] = [name](NodeImport& node) { importVariadic(node, name.mode); };
    }
    rules.imports["Pow"] = importPow;
    rules.imports["BitShift"] = [](NodeImport& node) {
        const bool toLeft = node.text("direction", "") == "LEFT";
        if (!toLeft) node.require("direction", "RIGHT");
        node.become("eltwise", 2, {{"mode", toLeft ? "shift_left" : "shift_right"}});
    };
    rules.imports["Mod"] = [](NodeImport& node) {
        node.become("eltwise", 2, {{"mode", node.integer("fmod", 0) ? "mod" : "floor_mod"}});
    };
    rules.imports["Where"] = [](NodeImport& node) { node.become("select", 3); };
    rules.exports["eltwise"] = exportEltwise;
    rules.exports["bias_add"] = exportBiasAdd;
    rules.exports["select"] = [](NodeExport& node) {
        return Symbols{node.emit("Where", {node.input(0), node.input(1), node.input(2)})};
    };
}

}  // namespace sw::onnx
