#include "core/formats/pytorch/rules.h"
#include "core/formats/pytorch/symbolic_facts.h"
#include "core/ops/constants.h"

// Constants, sizes and types.
namespace sw::pytorch {
namespace {

/// How a weight begins where the module is made without its file.
std::string initialValue(NodeCode& node, const Texts& sizes) {
    const std::string dtype = dtypeArgument(node.attrs.dtype("dtype"));
    if (node.attrs.is("fill", "zeros") || node.attrs.is("fill", "ones"))
        return call("torch." + node.attrs.word("fill"), {tupleOf(sizes), dtype});
    constexpr size_t mostWritten = 16;
    if (node.attrs.has("values") && node.attrs["values"].list().size() <= mostWritten) {
        const std::string values = call(
            "torch.tensor", {listOf(*node.entries("values")), keyword("dtype", literal(node.attrs.dtype("dtype")))});
        return sizes.size() == 1 ? values : method(values, "reshape", {tupleOf(sizes)});
    }
    return "0.02 * " + call("torch.randn", {tupleOf(sizes), dtype});
}

std::string constantCode(NodeCode& node) {
    if (node.at.checked().ownsWeights) return node.layer(initialValue(node, *node.entries("shape")));
    const bool isFilled = node.attrs.is("fill", "zeros") || node.attrs.is("fill", "ones");
    if (!node.isTrainable() && (isFilled || isExpression(node.at, node.at.node().attrs["values"])))
        if (const std::string value = initialValue(node, *node.entries("shape")); !value.starts_with("0.02"))
            return node.member(Member::WrittenBuffer, value);
    const Tensor stored = constantData(node.at.checked());
    const Texts sizes = textsOf(stored.dims());
    if (node.isTrainable())
        return node.member(Member::Parameter, initialValue(node, sizes), {{"", stored, node.originOf(stored)}});
    const Tensor data =
        stored.castTo(stored.dtype() == DType::BFloat16 ? stored.dtype() : traitsOf(stored.dtype()).npy);
    return node.member(Member::Buffer, call("torch.zeros", {tupleOf(sizes), dtypeArgument(data.dtype())}),
                       {{"", data}});
}

std::string shapeCode(NodeCode& node) {
    const std::string start = node.attrs.integer("start") == 0 ? "" : node.number("start");
    const std::string end = node.number("end");
    const std::string sizes =
        node.input(0) + ".shape" + (start.empty() && end.empty() ? "" : "[" + start + ":" + end + "]");
    return call("torch.tensor",
                {node.attrs.boolean("count") ? sizes + ".numel()" : sizes, "dtype=torch.int64", NodeCode::device()});
}

std::string rangeCode(NodeCode& node) {
    const std::string dtype = node.attrs.has("dtype") ? literal(node.attrs.dtype("dtype"))
                              : node.result()         ? literal(node.result()->dtype)
                                                      : node.input(node.portOf("limit")) + ".dtype";
    const std::string start = node.number("start");
    const std::string step = node.number("step");
    return call("torch.arange", {start == "0" && step == "1" ? "" : start, node.number("limit"),
                                 step == "1" ? "" : step, keyword("dtype", dtype), NodeCode::device()});
}

std::string castCode(NodeCode& node) {
    const Fact* given = node.factIfKnown(0);
    const std::string dtype = !node.attrs.isWired("dtype") ? literal(node.attrs.dtype("dtype"))
                              : node.result()              ? literal(node.result()->dtype)
                                                           : node.input(1) + ".dtype";
    if (given && node.result() && given->dtype == node.result()->dtype) return node.input(0);
    if (node.attrs.boolean("reinterpret")) return method(node.input(0), "view", {dtype});
    // PyTorch leaves floats beyond an integer type undefined. Narrow types are where that is met.
    const DType wanted = node.result() ? node.result()->dtype : DType::Float32;
    const bool saturates = given && isFloat(given->dtype) && isInteger(wanted) && byteSize(wanted) < 4;
    return method(saturates ? method(node.input(0) + ".nan_to_num()", "clamp",
                                     textsOf({lowestInteger(wanted), static_cast<int64_t>(highestInteger(wanted))}))
                            : node.input(0),
                  "to", {dtype});
}

/// A scale or a zero point, shaped to broadcast against the data.
std::string gridOf(NodeCode& node, std::string_view attribute) {
    if (!node.attrs.isWired(attribute)) return node.number(attribute);
    const int port = node.portOf(attribute);
    return node.scalar(port, maxRank)
        .value_or(call("spread", {node.input(port), node.input(0), node.number("axis"), node.number("block")}));
}

std::string quantizeCode(NodeCode& node) {
    if (node.attrs.is("scale", "dynamic")) return call("quantize_dynamic", {node.input(0)});
    if (!node.result()) throw Error("the type of its result is not known");
    return call("quantize",
                {node.input(0), gridOf(node, "scale"), gridOf(node, "zero_point"), literal(node.result()->dtype)});
}

std::string dequantizeCode(NodeCode& node) {
    const bool isOwn = !node.attrs.has("scale");
    const Quantization own = isOwn ? *node.fact(0).quantization : Quantization{};
    const std::string zeroPoint = isOwn ? std::to_string(own.zeroPoint) : gridOf(node, "zero_point");
    const std::string steps = node.input(0) + ".float()" + (zeroPoint == "0" ? "" : " - " + grouped(zeroPoint));
    const std::string real =
        grouped(steps) + " * " + (isOwn ? literal(own.scale, DType::Float32) : gridOf(node, "scale"));
    return node.result() && node.result()->dtype != DType::Float32 ? method(real, "to", {literal(node.result()->dtype)})
                                                                   : real;
}

}  // namespace

void addDataRules(Rules& rules) {
    rules["constant"] = constantCode;
    rules["identity"] = [](NodeCode& node) { return node.input(0); };
    rules["shape_of"] = shapeCode;
    rules["range"] = rangeCode;
    rules["filled"] = [](NodeCode& node) {
        const DType dtype = node.attrs.dtype("dtype");
        const std::string value = isExpression(node.at, node.at.node().attrs["value"])
                                      ? node.number("value")
                                      : literal(toNumber(node.attrs["value"]).castTo(dtype), dtype);
        return call("torch.full", {node.list("shape"), value, keyword("dtype", literal(dtype)), NodeCode::device()});
    };
    rules["eye"] = [](NodeCode& node) {
        const std::string dtype = node.attrs.has("dtype") ? literal(node.attrs.dtype("dtype")) : "";
        const std::string diagonal = node.number("diagonal");
        return method(method(call("torch.ones_like", {node.input(0), keyword("dtype", dtype)}), "triu", {diagonal}),
                      "tril", {diagonal});
    };
    rules["cast"] = castCode;
    rules["quantize"] = quantizeCode;
    rules["dequantize"] = dequantizeCode;
}

}  // namespace sw::pytorch
