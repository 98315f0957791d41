#include "core/formats/onnx/rules.h"

// The float operators that ONNX Runtime's optimiser fuses, each as a block of what it fused.
namespace sw::onnx {
namespace {

constexpr double runtimeEpsilon = 1e-12;

void importBiasedGelu(NodeImport& node, std::string_view mode) {
    if (!node.has(1)) {
        node.become("activation", 1, {{"mode", mode}});
        return;
    }
    const Wire data = node.requiredPort(0, "data");
    node.results(
        {{"result", node.parts.add("gelu", "activation", {node.parts.combine("sum", data, node.port(1, "bias"))},
                                   {{"mode", mode}})}});
}

void importSkipNormalization(NodeImport& node, bool centres) {
    Composition& parts = node.parts;
    const Wire data = node.requiredPort(0, "data");
    const Wire skip = node.requiredPort(1, "skip");
    const Wire scale = node.requiredPort(2, "scale");
    const Wire shift = centres ? node.port(3, "shift") : Wire();
    const Wire sum = parts.combine("sum", parts.combine("sum", data, skip), node.port(centres ? 4 : 3, "bias"));
    const bool statistics = centres && node.outputCount() > 1;
    const Wire norm = parts.add("norm", "normalize", {sum, scale, shift},
                                {{"mode", centres ? "layer" : "rms"},
                                 {"epsilon", node.real("epsilon", runtimeEpsilon)},
                                 {"statistics", statistics ? Value(true) : Value()}});
    const auto statistic = [&](int port) { return statistics ? Wire{norm.node, port} : Wire(); };
    node.results({{"result", norm}, {"mean", statistic(1)}, {"inverse deviation", statistic(2)}, {"total", sum}});
}

void importEmbedding(NodeImport& node) {
    Composition& parts = node.parts;
    const Wire ids = node.requiredPort(0, "ids");
    const Wire segments = node.port(1, "segments");
    const Wire words = node.requiredPort(2, "word table");
    const Wire places = node.requiredPort(3, "position table");
    const Wire kinds = node.port(4, "segment table");
    const Wire scale = node.requiredPort(5, "scale");
    const Wire shift = node.port(6, "shift");
    const Wire mask = node.port(7, "mask");
    const Wire positions = node.has(8) ? node.port(8, "position ids") : parts.range(parts.size(ids, 1));
    const Wire word = parts.add("word", "gather", {words, ids});
    Wire sum = parts.combine("sum", word, parts.add("position", "gather", {places, positions}));
    if (segments.isWired() && kinds.isWired())
        sum = parts.combine("sum", sum, parts.add("segment", "gather", {kinds, segments}));
    const Wire norm = parts.add("norm", "normalize", {sum, scale, shift},
                                {{"mode", "layer"}, {"epsilon", node.real("epsilon", runtimeEpsilon)}});
    const Wire counted = mask.isWired() ? mask : parts.combine("sub", ids, ids);
    node.ignore("mask_index_type");
    node.results({{"result", norm},
                  {"lengths",
                   parts.add("count", "reduce", {counted}, {{"mode", "sum"}, {"axes", Dims{1}}, {"keep_dims", false}})},
                  {"total", sum}});
}

/// `parameters` are those of the standard operator that the attribute "activation" names, in its own order.
Wire activated(NodeImport& node, const Wire& value, const Value::List& parameters) {
    const std::string type = node.text("activation", "");
    if (type.empty()) return value;
    const auto parameter = [&](size_t k) { return k < parameters.size() ? parameters[k] : Value(); };
    if (type == "Clip") return node.parts.add("clip", "clip", {value}, {{"min", parameter(0)}, {"max", parameter(1)}});
    Fields attributes;
    for (size_t k = 0; const std::string_view name : {"alpha", type == "Selu" ? "gamma" : "beta"})
        if (const Value given = parameter(k++); !given.isNull()) attributes.set(name, Fields{{"float", given}});
    return node.partLike(type, {value}, {}, attributes);
}

void importFusedConv(NodeImport& node) {
    const Wire conv =
        node.partLike("Conv", {node.requiredPort(0, "data"), node.requiredPort(1, "weights"), node.port(2, "bias")},
                      {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
    const Wire sum = node.parts.combine("sum", conv, node.port(3, "skip"));
    node.results({{"result", activated(node, sum, listOf(node.take("activation_params")))}});
}

void importFusedGemm(NodeImport& node) {
    const Wire product =
        node.partLike("Gemm", {node.requiredPort(0, "data"), node.requiredPort(1, "weights"), node.port(2, "bias")},
                      {"alpha", "beta", "transA", "transB"});
    const Value beta = node.take(node.text("activation", "") == "Selu" ? "activation_gamma" : "activation_beta");
    node.results({{"result", activated(node, product, {node.take("activation_alpha"), beta})}});
}

void importFusedMatMul(NodeImport& node) {
    const auto operand = [&](int input, const std::string& name, std::string_view transposed,
                             std::string_view batchMoved) {
        Wire given = node.requiredPort(input, name);
        const bool swaps = node.integer(transposed, 0) != 0;
        const bool movesBatch = node.integer(batchMoved, 0) != 0;
        if ((!swaps && !movesBatch) || node.fact(input).rank() < 2) return given;
        Dims order = axisRange(0, node.fact(input).rank());
        if (movesBatch) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
        if (swaps) std::reverse(order.end() - 2, order.end());
        return node.parts.transpose(given, order);
    };
    const Wire a = operand(0, "a", "transA", "transBatchA");
    const Wire product = node.parts.add("product", "matmul", {a, operand(1, "b", "transB", "transBatchB")});
    const double alpha = node.real("alpha", 1);
    node.results(
        {{"result", alpha == 1 ? product : node.parts.combine("prod", product, node.parts.number(alpha, product))}});
}

}  // namespace

void addFusedRules(Rules& rules) {
    auto& imports = rules.imports;
    imports["com.microsoft.Gelu"] =
        imports["com.microsoft.BiasGelu"] = [](NodeImport& node) { importBiasedGelu(node, "gelu"); };
    imports["com.microsoft.FastGelu"] = [](NodeImport& node) { importBiasedGelu(node, "gelu_tanh"); };
    imports["com.microsoft.QuickGelu"] = [](NodeImport& node) {
        node.become("activation", 1, {{"mode", "silu"}, {"alpha", node.real("alpha", 1.702)}});
    };
    imports["com.microsoft.SkipLayerNormalization"] = [](NodeImport& node) { importSkipNormalization(node, true); };
    imports["com.microsoft.SkipSimplifiedLayerNormalization"] = [](NodeImport& node) {
        importSkipNormalization(node, false);
    };
    imports["com.microsoft.EmbedLayerNormalization"] = importEmbedding;
    imports["com.microsoft.FusedConv"] = importFusedConv;
    imports["com.microsoft.FusedGemm"] = importFusedGemm;
    imports["com.microsoft.FusedMatMul"] = importFusedMatMul;
}

}  // namespace sw::onnx
