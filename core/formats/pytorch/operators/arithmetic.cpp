#include <fmt/format.h>

#include "core/formats/pytorch/rules.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"

// Functions of each element, and reductions.
namespace sw::pytorch {
namespace {

/// Known scalars are written as numbers, as long as one operand stays a tensor of the result's rank.
Texts operandsOf(const NodeCode& node, int first, int end) {
    int main = first;
    for (int port = first; port < end; ++port) {
        const auto weightOf = [&](int each) {
            return node.factIfKnown(each) ? 2 * node.fact(each).rank() + (node.scalar(each, maxRank) ? 0 : 1)
                                          : 2 * maxRank + 2;
        };
        if (weightOf(port) > weightOf(main)) main = port;
    }
    Texts operands;
    const int rank = node.factIfKnown(main) ? node.fact(main).rank() : 0;
    for (int port = first; port < end; ++port)
        operands.push_back(port == main ? node.input(port) : node.scalar(port, rank).value_or(node.input(port)));
    return operands;
}

std::optional<DType> typeOf(const NodeCode& node) {
    for (int port = 0; port < (node.attrs.has("exponent_dtype") ? 1 : node.inputCount()); ++port)
        if (node.factIfKnown(port)) return node.fact(port).dtype;
    return std::nullopt;
}

std::string folded(const NodeCode& node, const Texts& operands) {
    static const std::map<std::string_view, std::string_view> signs{
        {"sum", "+"},    {"mean", "+"},      {"sub", "-"},          {"prod", "*"},        {"div", "/"},
        {"pow", "**"},   {"floor_mod", "%"}, {"squared_diff", "-"}, {"eq", "=="},         {"ne", "!="},
        {"lt", "<"},     {"le", "<="},       {"gt", ">"},           {"ge", ">="},         {"bit_and", "&"},
        {"bit_or", "|"}, {"bit_xor", "^"},   {"shift_left", "<<"},  {"shift_right", ">>"}};
    static const std::map<std::string_view, std::string_view> functions{{"min", "torch.minimum"},
                                                                        {"max", "torch.maximum"},
                                                                        {"mod", "torch.fmod"},
                                                                        {"div", "divide"},
                                                                        {"logic_and", "torch.logical_and"},
                                                                        {"logic_or", "torch.logical_or"},
                                                                        {"logic_xor", "torch.logical_xor"}};
    const std::string& mode = node.attrs.word("mode");
    const bool isReal = typeOf(node) && isFloat(*typeOf(node));
    std::string value = operands[0];
    for (size_t k = 1; k < operands.size(); ++k)
        value = functions.contains(mode) && (mode != "div" || !isReal)
                    ? call(functions.at(mode), {value, operands[k]})
                    : fmt::format("{} {} {}", k == 1 ? grouped(value) : value, signs.at(mode), grouped(operands[k]));
    if (mode == "mean" && !isReal) throw Error("it takes the mean of integers");
    if (mode == "mean") return fmt::format("({}) / {}", value, operands.size());
    if (mode == "squared_diff") return method(value, "square");
    return node.attrs.has("exponent_dtype") && (operands[1] == node.input(1) || !isReal)
               ? method(value, "to", {node.input(0) + ".dtype"})
               : value;
}

/// Only whole steps count.
std::string strided(const NodeCode& node, int port) {
    Texts ranges;
    for (const int64_t step : integersOf(node.attrs["strides"].list()[port]))
        ranges.push_back(
            step == 1 ? ":"
                      : fmt::format(":{0} // {1} * {1}:{1}", node.size(port, static_cast<int>(ranges.size())), step));
    return ranges.empty() ? node.input(port) : node.input(port) + listOf(ranges);
}

/// By a number, or by one for each channel.
std::string scaled(NodeCode& node, const std::string& value, const Value& factor) {
    if (factor.isNumber()) return literal(factor.real(), DType::Float64) + " * " + grouped(value);
    if (!node.result()) throw Error("the rank of its result is not known");
    Texts factors;
    for (const Value& each : factor.list()) factors.push_back(literal(each.real(), DType::Float64));
    const int64_t axis = node.attrs.integer("channel_axis");
    Dims dims(axis < 0 ? -axis : node.result()->rank() - axis, 1);
    dims[0] = std::ssize(factors);
    return node.member(Member::WrittenBuffer, tensorLiteral(factors, dims, node.result()->dtype)) + " * " +
           grouped(value);
}

std::string eltwiseCode(NodeCode& node) {
    const Attributes& attrs = node.attrs;
    const std::string& mode = attrs.word("mode");
    const bool isScaled = attrs.has("coefficients") || attrs.has("input_factors") || attrs.has("output_factor");
    if (toJson(Value::List{attrs["input_factors"], attrs["output_factor"]}).find("wired") != std::string::npos)
        throw Error("it has wired factors");
    const bool isPlainSum = mode == "sum" && node.inputCount() == 2 && !isScaled && !attrs.has("strides");
    std::optional<std::string> value;
    for (int port = 0; isPlainSum && port < 2 && !value; ++port)
        if (std::optional<NodeCode> product = node.soleSource(port)) value = asLinear(*product, &node, 1 - port);
    const bool isBool = typeOf(node) == DType::Bool;
    const bool needsTensors = isBool || isScaled || attrs.has("strides") || mode == "min" || mode == "max" ||
                              mode == "mod" || mode.starts_with("logic") ||
                              (mode == "div" && (!typeOf(node) || !isFloat(*typeOf(node)))) ||
                              (mode == "pow" && node.scalar(0, maxRank));
    Texts operands = needsTensors ? node.inputs() : operandsOf(node, 0, node.inputCount());
    if ((isScaled || attrs.has("negative_slope")) && (!typeOf(node) || !isFloat(*typeOf(node))))
        throw Error("it scales integers");
    for (int port = 0; port < std::ssize(operands); ++port) {
        if (attrs.has("strides")) operands[port] = strided(node, port);
        for (const char* name : {"input_factors", "coefficients"})
            if (attrs.has(name)) operands[port] = scaled(node, operands[port], attrs[name].list()[port]);
    }
    if (!value) value = folded(node, operands);
    if (attrs.has("output_factor")) value = scaled(node, *value, attrs["output_factor"]);
    const bool leaks = attrs.has("negative_slope") && attrs.is("activation", "relu");
    const std::string result =
        leaks ? call("F.leaky_relu", {*value, node.number("negative_slope")}) : activated(node, *value);
    return attrs.has("output_padding") ? call("F.pad", {result, padAmounts(attrs.pairs("output_padding"))}) : result;
}

std::string biasCode(NodeCode& node) {
    const int64_t axis = node.attrs.integer("axis");
    Texts index(axis < 0 ? -axis : node.rank() - axis, "None");
    index[0] = ":";
    if (std::optional<NodeCode> product = index.size() == 1 ? node.soleSource(0) : std::nullopt)
        if (const std::optional<std::string> linear = asLinear(*product, &node, 1)) return *linear;
    return node.input(0) + " + " + node.input(1) + (index.size() == 1 ? "" : listOf(index));
}

std::string unaryCode(NodeCode& node) {
    static const std::map<std::string_view, std::string_view> renamed{
        {"is_nan", "isnan"},        {"is_inf", "isinf"},    {"is_pos_inf", "isposinf"},
        {"is_neg_inf", "isneginf"}, {"not", "logical_not"}, {"bit_not", "bitwise_not"}};
    const std::string& mode = node.attrs.word("mode");
    const std::string value = method(node.input(0), renamed.contains(mode) ? renamed.at(mode) : mode);
    const bool mayWiden =
        node.result() && isInteger(node.result()->dtype) && (mode == "erf" || mode == "sqrt" || mode == "reciprocal");
    return mayWiden ? method(value, "to", {literal(node.result()->dtype)}) : value;
}

std::string activationCode(NodeCode& node) {
    const std::string& mode = node.attrs.word("mode");
    const std::string x = node.input(0);
    if (mode == "prelu") return call("torch.where", {x + " < 0", x + " * " + node.input(1), x});
    const ops::ActivationMode& usual = ops::rowOf(ops::activationModes(), mode);
    const auto setting = [&](const char* name, std::optional<double> otherwise) {
        return grouped(node.attrs.has(name) ? node.number(name) : literal(otherwise.value_or(0), DType::Float64));
    };
    const std::string alpha = setting("alpha", usual.alpha);
    const std::string beta = setting("beta", usual.beta);
    const bool isUsual = !node.attrs.has("alpha") && !node.attrs.has("beta");
    static const std::map<std::string_view, std::string_view> forms{
        {"leaky_relu", "F.leaky_relu({0}, {1})"},
        {"elu", "F.elu({0}, {1})"},
        {"celu", "F.celu({0}, {1})"},
        {"selu", "F.elu({0}, {1}) * {2}"},
        {"gelu_tanh", R"(F.gelu({0}, approximate="tanh"))"},
        {"hard_sigmoid", "({0} * {1} + {2}).clamp(0, 1)"},
        {"hard_swish", "F.hardswish({0})"},
        {"silu", "{0} * F.sigmoid({0} * {1})"},
        {"thresholded_relu", "F.threshold({0}, {1}, 0)"},
        {"shrink", "torch.where({0}.abs() > {1}, {0} - {0}.sign() * {2}, 0).to({0}.dtype)"},
        {"affine", "{0} * {1} + {2}"},
        {"scaled_tanh", "F.tanh({0} * {2}) * {1}"}};
    if (!forms.contains(mode) || (isUsual && (mode == "silu" || mode == "selu"))) return call("F." + mode, {x});
    return fmt::format(fmt::runtime(forms.at(mode)), x, alpha, beta);
}

std::string clipCode(NodeCode& node) {
    const auto bound = [&](const char* name) {
        const bool isTensor = node.attrs.isWired(name) && !node.scalar(node.portOf(name), maxRank);
        return isTensor ? node.input(node.portOf(name)) + ".reshape(())" : node.number(name);
    };
    std::string value = node.input(0);
    const std::string low = bound("min");
    const std::string high = bound("max");
    if (low.ends_with("(())") != high.ends_with("(())") && !low.empty() && !high.empty())
        return method(method(value, "clamp", {keyword("min", low)}), "clamp", {keyword("max", high)});
    if (!low.empty() || !high.empty()) value = method(value, "clamp", {keyword("min", low), keyword("max", high)});
    const bool mayWiden =
        node.result() && isInteger(node.result()->dtype) && (low + high).find_first_of(".e") != std::string::npos;
    return mayWiden ? method(value, "to", {literal(node.result()->dtype)}) : value;
}

std::string softmaxCode(NodeCode& node) {
    const std::string x =
        node.attrs.boolean("flatten") ? method(node.input(0), "flatten", {node.number("axis")}) : node.input(0);
    const std::string axis = node.attrs.boolean("flatten") ? "-1" : node.number("axis");
    const std::string value =
        node.attrs.boolean("hard")
            ? method(call("torch.zeros_like", {x}), "scatter", {axis, method(x, "argmax", {axis, "keepdim=True"}), "1"})
            : method(x, node.attrs.boolean("log") ? "log_softmax" : "softmax", {axis});
    return node.attrs.boolean("flatten") ? method(value, "reshape_as", {node.input(0)}) : value;
}

/// PyTorch multiplies along one axis at a time.
std::string productOver(std::string value, const Dims& axes, bool keepsDims) {
    for (const int64_t axis : axes) value = method(value, "prod", {std::to_string(axis), "keepdim=True"});
    return keepsDims ? value : method(value, "squeeze", {tupleOf(textsOf(axes))});
}

std::string reduceCode(NodeCode& node) {
    const std::string& mode = node.attrs.word("mode");
    Dims axes = node.integers("axes");
    std::string x = node.input(0);
    if (axes.empty() && node.attrs.boolean("skip_if_no_axes")) {
        x += "[None]";
        axes = {0};
    }
    const bool keeps = node.attrs.boolean("keep_dims") && x == node.input(0);
    for (int axis = axes.empty() ? node.rank() : 0; axis-- > 0;) axes.insert(axes.begin(), axis);
    const auto over = [&](const std::string& value, std::string_view how) {
        return method(
            value, how,
            {axes.size() == 1 ? std::to_string(axes[0]) : tupleOf(textsOf(axes)), keeps ? "keepdim=True" : ""});
    };
    if (mode.starts_with("arg")) {
        if (!node.attrs.boolean("last_index")) return over(x, mode);
        return fmt::format("{} - 1 - {}", node.size(0, static_cast<int>(axes[0])),
                           over(method(x, "flip", textsOf(axes)), mode));
    }
    const bool isWhole = node.result() && !isFloat(node.result()->dtype);
    std::string value;
    if (mode == "prod") value = productOver(x, axes, keeps);
    if (mode == "sum" || mode == "log_sum" || mode == "l1") value = over(mode == "l1" ? x + ".abs()" : x, "sum");
    if (mode == "sum_square" || mode == "l2") value = over(x + ".square()", "sum");
    if (mode == "mean") value = over(isWhole ? x + ".double()" : x, "mean");
    if (mode == "max" || mode == "min") return over(x, "a" + mode);
    if (mode == "log_sum_exp") value = over(x, "logsumexp");
    if (mode == "l2") value += ".sqrt()";
    if (mode == "log_sum") value += ".log()";
    return isWhole ? method(value, "to", {literal(node.result()->dtype)}) : value;
}

std::string cumulativeCode(NodeCode& node) {
    const std::string axis = node.number("axis");
    const bool reverses = node.attrs.boolean("reverse");
    std::string value = reverses ? method(node.input(0), "flip", {axis}) : node.input(0);
    if (node.attrs.boolean("exclusive"))
        value = call("pad_axes",
                     {value, "[1, -1]", listOf({axis}), R"("constant")", node.attrs.is("mode", "sum") ? "0" : "1"});
    value = method(value, "cum" + node.attrs.word("mode"), {axis, keyword("dtype", node.input(0) + ".dtype")});
    return reverses ? method(value, "flip", {axis}) : value;
}

std::string lossCode(NodeCode& node) {
    node.giveFirstOnly("the log probabilities of a loss");
    return call(node.attrs.is("mode", "nll") ? "F.nll_loss" : "F.cross_entropy",
                {node.input(0), node.input(1) + ".long()", keyword("weight", node.input(2), "None"),
                 keyword("ignore_index", node.number("ignore")),
                 keyword("reduction", quote(node.attrs.word("reduction")), R"("mean")")});
}

}  // namespace

void addArithmeticRules(Rules& rules) {
    rules["eltwise"] = eltwiseCode;
    rules["bias_add"] = biasCode;
    rules["unary"] = unaryCode;
    rules["activation"] = activationCode;
    rules["clip"] = clipCode;
    rules["softmax"] = softmaxCode;
    rules["reduce"] = reduceCode;
    rules["cumulative"] = cumulativeCode;
    rules["loss"] = lossCode;
    rules["select"] = [](NodeCode& node) {
        return call("torch.where", {node.input(0), joined(operandsOf(node, 1, 3))});
    };
    rules["determinant"] = [](NodeCode& node) { return call("torch.linalg.det", {node.input(0)}); };
    rules["einsum"] = [](NodeCode& node) {
        std::string equation = node.attrs.word("equation");
        // The shape rule has read it, so this takes out only spaces.
        std::erase_if(equation, [](unsigned char c) {
            return std::isalpha(c) == 0 &&
                   std::string_view(",.->").find(static_cast<char>(c)) == std::string_view::npos;
        });
        return call("torch.einsum", {quote(equation), joined(node.inputs())});
    };
}

}  // namespace sw::pytorch
