#include "core/formats/onnx/operators/quantized.h"

#include "core/formats/onnx/rules.h"

// Quantized operators, each as a block. Products sum exactly in integers, and the rest go through floats.
namespace sw::onnx {
namespace {

/// An operand that is followed by its scale and its zero point.
QuantizedWires operandAt(NodeImport& node, int input, const std::string& name) {
    return {node.requiredPort(input, name), node.requiredPort(input + 1, name + " scale"),
            node.port(input + 2, name + " zero point")};
}

QuantizedWires resultAt(NodeImport& node, int input) {
    return {{}, node.requiredPort(input, resultScalePort), node.port(input + 1, resultZeroPointPort)};
}

Wire real(Composition& parts, const QuantizedWires& operand) {
    return parts.add("real", "dequantize", {operand.values}, {},
                     {{"scale", operand.scale}, {"zero_point", operand.zeroPoint}});
}

/// Without a zero point, the result has the type of the operation's input `like`.
Wire stored(NodeImport& node, const Wire& value, const QuantizedWires& result, int like) {
    const Fields attrs{{"scale", 1},
                       {"dtype", result.zeroPoint.isWired() ? Value() : Value(toString(node.fact(like).dtype))}};
    return node.parts.add("stored", "quantize", {value}, attrs,
                          {{"scale", result.scale}, {"zero_point", result.zeroPoint}});
}

Wire exactSums(Composition& parts, const QuantizedWires& a, const QuantizedWires& b) {
    return parts.add("sums", "matmul", {a.values, b.values}, {{"zero_point", 0}},
                     {{"zero_point", a.zeroPoint}, {"weights_zero_point", b.zeroPoint}});
}

Wire productScale(Composition& parts, const QuantizedWires& a, const QuantizedWires& b) {
    const Wire first = parts.cast(a.scale, DType::Float32);
    return parts.combine("prod", first, parts.cast(b.scale, DType::Float32));
}

/// The scales become one factor first, as in ONNX Runtime, so that halves round the same way.
Wire requantized(NodeImport& node, const Wire& sums, const Wire& scale, const QuantizedWires& result,
                 const Dims& channels = {}) {
    Composition& parts = node.parts;
    const Wire factor = parts.combine("div", scale, parts.cast(result.scale, DType::Float32));
    const Wire steps = parts.cast(sums, DType::Float32);
    return stored(node, parts.combine("prod", steps, channels.empty() ? factor : parts.reshape(factor, channels)),
                  {{}, {}, result.zeroPoint}, 0);
}

void importQuantizedMatMul(NodeImport& node) {
    const QuantizedWires a = operandAt(node, 0, "a");
    const QuantizedWires b = operandAt(node, 3, "b");
    const QuantizedWires result = resultAt(node, 6);
    const Wire sums = exactSums(node.parts, a, b);
    // A vector of scales for the first operand runs along its rows.
    const Fact* rows = node.factIfKnown(1);
    const bool byRows = rows && rows->rank() == 1 && rows->shape[0] != 1;
    node.results({{"result",
                   requantized(node, sums,
                               productScale(node.parts, {{}, byRows ? node.parts.unsqueeze(a.scale, {1}) : a.scale}, b),
                               result)}});
}

void importQuantizedConv(NodeImport& node) {
    const QuantizedWires data = operandAt(node, 0, "data");
    const QuantizedWires weights = operandAt(node, 3, "weights");
    const QuantizedWires result = resultAt(node, 6);
    const Wire bias = node.port(8, "bias");
    const int spatial =
        node.factIfKnown(3) ? node.fact(3).rank() - 2 : static_cast<int>(node.integers("kernel_shape").size());
    if (spatial < 1) throw Unsupported("the rank of its weights is not known");
    Wire sums = node.partLike("ConvInteger", {data.values, weights.values, data.zeroPoint, weights.zeroPoint},
                              {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
    if (bias.isWired()) sums = node.parts.add("biased", "bias_add", {sums, bias}, {{"axis", 1}});
    Dims channels(spatial + 1, 1);
    channels[0] = -1;
    node.results({{"result", requantized(node, sums, productScale(node.parts, data, weights), result, channels)}});
}

void importQuantizedGemm(NodeImport& node) {
    Composition& parts = node.parts;
    QuantizedWires a = operandAt(node, 0, "a");
    QuantizedWires b = operandAt(node, 3, "b");
    const Wire bias = node.port(6, "bias");
    const QuantizedWires result = node.has(7) ? resultAt(node, 7) : QuantizedWires();
    if (node.integer("transA", 0) != 0) a.values = parts.transpose(a.values, {1, 0});
    if (node.integer("transB", 0) != 0) b.values = parts.transpose(b.values, {1, 0});
    const Wire sums = parts.combine("sum", exactSums(parts, a, b), bias);
    Wire scale = productScale(parts, a, b);
    if (const double alpha = node.real("alpha", 1); alpha != 1)
        scale = parts.combine("prod", scale, parts.number(alpha, scale));
    node.results({{"result", node.has(7) ? requantized(node, sums, scale, result)
                                         : parts.combine("prod", parts.cast(sums, DType::Float32), scale)}});
}

void importMatMulToFloat(NodeImport& node) {
    QuantizedWires a{node.requiredPort(0, "a")};
    QuantizedWires b{node.requiredPort(1, "b")};
    a.scale = node.requiredPort(2, "a scale");
    b.scale = node.requiredPort(3, "b scale");
    a.zeroPoint = node.port(4, "a zero point");
    b.zeroPoint = node.port(5, "b zero point");
    const Wire bias = node.port(6, "bias");
    node.results({{"result", node.parts.combine("sum", scaledProduct(node.parts, a, b), bias)}});
}

void importDynamicMatMul(NodeImport& node) {
    const Wire data = node.requiredPort(0, "a");
    const QuantizedWires b = operandAt(node, 1, "b");
    const Wire bias = node.port(4, "bias");
    const std::string a = node.partLike("DynamicQuantizeLinear", {data}, {}).node;
    node.results({{"result", node.parts.combine("sum", scaledProduct(node.parts, {{a, 0}, {a, 1}, {a, 2}}, b), bias)}});
}

/// Reads the inputs and gives the result of a QLinear operator with one operand, around its float form.
void aroundFloats(NodeImport& node, const std::function<Wire(const Wire&)>& compute) {
    const QuantizedWires data = operandAt(node, 0, "data");
    const QuantizedWires result = resultAt(node, 3);
    node.results({{"result", stored(node, compute(real(node.parts, data)), result, 0)}});
}

void importQuantizedPool(NodeImport& node, std::string_view type) {
    aroundFloats(node, [&](const Wire& data) {
        const auto pool = [&](const Wire& x) {
            return node.partLike(type, {x},
                                 {"auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads", "strides"});
        };
        if (node.integer("channels_last", 0) == 0) return pool(data);
        Dims there = axisRange(0, node.fact(0).rank());
        if (there.size() < 3) throw Unsupported("its data has no spatial axis");
        Dims back = there;
        std::rotate(there.begin() + 1, there.end() - 1, there.end());
        std::rotate(back.begin() + 1, back.begin() + 2, back.end());
        return node.parts.transpose(pool(node.parts.transpose(data, there)), back);
    });
}

void importQuantizedSoftmax(NodeImport& node) {
    const Fields attrs{{"axis", node.integer("axis", -1)}, {"flatten", node.integer("opset", 13) < 13}};
    aroundFloats(node, [&](const Wire& data) { return node.parts.add("softmax", "softmax", {data}, attrs); });
}

void importQuantizedPair(NodeImport& node, const std::string& mode) {
    const QuantizedWires a = operandAt(node, 0, "a");
    const QuantizedWires b = operandAt(node, 3, "b");
    const QuantizedWires result = resultAt(node, 6);
    const Wire first = real(node.parts, a);
    node.results({{"result", stored(node, node.parts.combine(mode, first, real(node.parts, b)), result, 0)}});
}

void importQuantizedWhere(NodeImport& node) {
    const Wire condition = node.requiredPort(0, "condition");
    const QuantizedWires a = operandAt(node, 1, "if true");
    const QuantizedWires b = operandAt(node, 4, "if false");
    const QuantizedWires result = resultAt(node, 7);
    node.results(
        {{"result",
          stored(node, node.parts.add("select", "select", {condition, real(node.parts, a), real(node.parts, b)}),
                 result, 1)}});
}

void importQuantizedConcat(NodeImport& node) {
    const QuantizedWires result = resultAt(node, 0);
    std::vector<Wire> reals;
    for (int input = 2; input < node.inputCount(); input += 3)
        reals.push_back(real(node.parts, operandAt(node, input, fmt::format("part {}", reals.size() + 1))));
    node.results({{"result", stored(node, node.partLike("Concat", reals, {"axis"}), result, 2)}});
}

/// The first `count` values in each row of bytes, which have their lowest bits first.
Wire unpacked(Composition& parts, const Wire& rows, int64_t bits, int64_t count) {
    if (bits != 2 && bits != 4 && bits != 8) throw Unsupported("{} bits are not supported", bits);
    if (bits == 8) return parts.slice(rows, 1, 0, count);
    Tensor shifts(DType::UInt8, {8 / bits});
    for (int64_t k = 0; k < shifts.count(); ++k) shifts.set(k, k * bits);
    const Wire bytes = parts.unsqueeze(rows, {2});
    const Wire shifted = parts.combine("shift_right", bytes, parts.constant(shifts));
    const Wire values =
        parts.combine("bit_and", shifted, parts.constant(Tensor::filled(DType::UInt8, {}, (1 << bits) - 1)));
    return parts.slice(parts.reshape(values, {0, -1}), 1, 0, count);
}

/// Rows of `count` packed values as floats. Without zero points, zero is in the middle of their range.
Wire unpackedReals(Composition& parts, const QuantizedWires& rows, int64_t bits, int64_t count, int64_t block) {
    if (block < 1 || count < 0) throw Unsupported("it needs a positive block size");
    const Wire values = unpacked(parts, rows.values, bits, count);
    const Wire zeroPoints =
        rows.zeroPoint.isWired() ? unpacked(parts, rows.zeroPoint, bits, ceilDiv(count, block).number()) : Wire();
    return parts.add("real", "dequantize", {values}, {{"axis", 1}, {"block", block}, {"zero_point", 1 << (bits - 1)}},
                     {{"scale", rows.scale}, {"zero_point", zeroPoints}});
}

void importPackedMatMul(NodeImport& node) {
    Composition& parts = node.parts;
    const Wire data = node.requiredPort(0, "data");
    QuantizedWires weights = operandAt(node, 1, "weights");
    const Wire bias = node.port(5, "bias");
    if (node.factIfKnown(3) && node.fact(3).dtype != DType::UInt8)
        throw Unsupported("zero points that are floats are not supported");
    for (Wire* each : {&weights.values, &weights.scale, &weights.zeroPoint})
        if (each->isWired()) *each = parts.reshape(*each, {node.integer("N", 0), -1});
    // It allows less precision, and does not ask for it.
    node.ignore("accuracy_level");
    const Wire reals =
        unpackedReals(parts, weights, node.integer("bits", 4), node.integer("K", 0), node.integer("block_size", 0));
    node.results({{"result", parts.add("product", "dense", {data, reals, bias}, {{"transpose_weights", true}})}});
}

void importPackedGather(NodeImport& node) {
    Composition& parts = node.parts;
    const Fact& table = node.fact(0);
    const int64_t quantizedAxis = node.integer("quantize_axis", 1);
    if (table.rank() != 2 || !table.shape[1].isNumber() || (quantizedAxis != 1 && quantizedAxis != -1))
        throw Unsupported("only a matrix that is quantized along its rows is supported");
    node.require("gather_axis", 0);
    QuantizedWires rows{node.requiredPort(0, "table")};
    const Wire indices = node.requiredPort(1, "indices");
    rows.scale = node.requiredPort(2, "scales");
    rows.zeroPoint = node.port(3, "zero points");
    const Wire flat = parts.reshape(indices, {-1});
    for (Wire* each : {&rows.values, &rows.scale, &rows.zeroPoint})
        if (each->isWired()) *each = parts.add("rows", "gather", {*each, flat});
    const int64_t block = node.integer("block_size", 128);
    const int64_t bits = std::clamp<int64_t>(node.integer("bits", 4), 1, 8);
    const int64_t width = table.shape[1].number() * (table.dtype == DType::UInt8 ? 8 / bits : 1);
    const Wire reals = table.dtype == DType::UInt8
                           ? unpackedReals(parts, rows, bits, width, block)
                           : parts.add("real", "dequantize", {rows.values}, {{"axis", 1}, {"block", block}},
                                       {{"scale", rows.scale}, {"zero_point", rows.zeroPoint}});
    const Wire shape = parts.add("shape", "concat",
                                 {parts.add("sizes", "shape_of", {indices}), parts.integers({width})}, {{"axis", 0}});
    node.results({{"result", parts.add("shaped", "reshape", {reals, shape}, {{"shape", "wired"}})}});
}

}  // namespace

Wire scaledProduct(Composition& parts, const QuantizedWires& a, const QuantizedWires& b) {
    const Wire sums = parts.cast(exactSums(parts, a, b), DType::Float32);
    return parts.castLike(parts.combine("prod", sums, productScale(parts, a, b)), b.scale);
}

void addQuantizedRules(Rules& rules) {
    auto& imports = rules.imports;
    imports["QLinearMatMul"] = importQuantizedMatMul;
    imports["QLinearConv"] = importQuantizedConv;
    imports["com.microsoft.QGemm"] = importQuantizedGemm;
    imports["com.microsoft.MatMulIntegerToFloat"] = importMatMulToFloat;
    imports["com.microsoft.DynamicQuantizeMatMul"] = importDynamicMatMul;
    imports["com.microsoft.MatMulNBits"] = importPackedMatMul;
    imports["com.microsoft.GatherBlockQuantized"] = importPackedGather;
    imports["com.microsoft.QLinearAdd"] = [](NodeImport& node) { importQuantizedPair(node, "sum"); };
    imports["com.microsoft.QLinearMul"] = [](NodeImport& node) { importQuantizedPair(node, "prod"); };
    imports["com.microsoft.QLinearWhere"] = importQuantizedWhere;
    imports["com.microsoft.QLinearConcat"] = importQuantizedConcat;
    imports["com.microsoft.QLinearSoftmax"] = importQuantizedSoftmax;
    imports["com.microsoft.QLinearAveragePool"] = [](NodeImport& node) { importQuantizedPool(node, "AveragePool"); };
    imports["com.microsoft.QLinearGlobalAveragePool"] = [](NodeImport& node) {
        importQuantizedPool(node, "GlobalAveragePool");
    };
    imports["com.microsoft.QLinearSigmoid"] = [](NodeImport& node) {
        aroundFloats(node, [&](const Wire& x) { return node.partLike("Sigmoid", {x}, {}); });
    };
    imports["com.microsoft.QLinearLeakyRelu"] = [](NodeImport& node) {
        aroundFloats(node, [&](const Wire& x) { return node.partLike("LeakyRelu", {x}, {"alpha"}); });
    };
}

}  // namespace sw::onnx
