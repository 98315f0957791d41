#include "core/formats/tflite/operators/products.h"

#include <cfloat>
#include <cmath>

#include "core/ops/quantized_form.h"

namespace sw::tflite {
namespace {

constexpr int mostMatmulAxes = 5;

/// A copy of a constant.
Symbol withScales(Symbol weights, Scales scales) {
    if (!weights.data()) throw Unsupported("TFLite has scales for each channel only on constants");
    const Symbol copy = weights.writer->constant(*weights.data());
    weights.writer->entry(copy).name = weights.writer->entry(weights).name;
    weights.writer->entry(copy).scales = std::move(scales);
    return copy;
}

std::vector<float> weightScalesOf(const NodeExport& node) {
    if (!node.attrs.has("weight_scales")) return node.writer.entry(node.input(1)).scales.steps;
    const Tensor* wired = node.attrs.isWired("weight_scales") ? node.inputs.back().data() : nullptr;
    node.require(wired || !node.attrs.isWired("weight_scales"), "scales that are computed");
    const Tensor steps = wired ? wired->castTo(DType::Float32) : toTensor(node.attrs["weight_scales"], DType::Float32);
    return {steps.elements<float>().begin(), steps.elements<float>().end()};
}

Symbol withLastAxesSwapped(Symbol matrices) {
    std::vector<int> order = allAxes(matrices.rank());
    std::swap(order[order.size() - 2], order.back());
    return transposed(matrices, order);
}

Parts importFullyConnected(OperationImport& op) {
    if (op.flag("weights_format")) throw Unsupported("its weights are shuffled");
    if (op.tensor(1).shape.size() != 2) throw Unsupported("its weights are no matrix");
    Part data = op.input(0);
    const int64_t features = op.tensor(1).shape[1];
    op.staysOpen = true;
    if (!op.flag("keep_num_dims") && (data.fact.rank() != 2 || knownDifferent(data.fact.shape[1], features))) {
        data = op.add("reshape", {data}, {{"shape", Dims{-1, features}}});
        op.remembered.set("flattens", true);
    }
    return {addProduct(op, "dense", data, {}, merged({{"transpose_weights", true}}, op.activation()))};
}

Parts importBatchMatmul(OperationImport& op) {
    const auto operand = [&](int k, const std::string& option) {
        Part matrices = op.input(k);
        if (!op.flag(option) || matrices.fact.rank() < 2) return matrices;
        std::vector<int> order = allAxes(matrices.fact.rank());
        std::swap(order[order.size() - 2], order.back());
        return op.add("transpose", {matrices}, {{"order", order}});
    };
    return {op.add("matmul", {operand(0, "adj_x"), operand(1, "adj_y")})};
}

Symbols exportDense(NodeExport& node) {
    Symbol data = node.input();
    const Symbol bias = node.input(2);
    const bool isPlainBias = !bias || (bias.rank() == 1 && knownEqual(bias.shape()[0], node.result().shape.back()));
    if (!isPlainBias || node.attrs.boolean("transpose_data") || node.attrs.real("alpha") != 1 ||
        node.attrs.real("beta") != 1) {
        if (node.attrs.boolean("transpose_data")) data = withLastAxesSwapped(data);
        const Symbol product = data.then("dense", pick(node.typed.node.attrs, {"transpose_weights"}), {node.input(1)}) *
                               node.attrs.real("alpha");
        return {node.activated(bias ? product + bias * node.attrs.real("beta") : product)};
    }
    node.require(isFloat(data.fact().dtype) || data.fact().quantization, "plain integers");
    const auto [weights, steps] =
        weightsAndBiasOf(node, node.attrs.boolean("transpose_weights") ? std::vector{0, 1} : std::vector{1, 0}, 0);
    const bool keepsAxes = data.rank() != 2;
    if (const Symbol whole = node.writer.sourceOf(data, "RESHAPE");
        whole && !keepsAxes && node.remembered().find("flattens"))
        data = whole;
    return node.emit("FULLY_CONNECTED", {data, weights, bias ? steps : Symbol()},
                     merged(node.activation(), {{"keep_num_dims", keepsAxes}}),
                     !bias       ? 6
                     : keepsAxes ? 5
                                 : 1);
}

Symbols exportMatmul(NodeExport& node) {
    node.requireDefaults({"zero_point", "weights_zero_point", "weight_scales"});
    const Symbol a = node.input();
    const Symbol b = node.input(1);
    node.require(isFloat(a.fact().dtype) || a.fact().quantization, "plain integers");
    if (a.rank() == 1)
        return {node.again({a.then("unsqueeze", {{"axes", Dims{0}}}), b})
                    .then("squeeze", {{"axes", Dims{b.rank() == 1 ? -1 : -2}}})};
    if (b.rank() == 1)
        return {node.again({a, b.then("unsqueeze", {{"axes", Dims{1}}})}).then("squeeze", {{"axes", Dims{-1}}})};
    const bool hasWeights = b.data() || node.writer.sourceOf(b, "DEQUANTIZE").data();
    if (hasWeights && b.rank() == 2 && !isInQuantizedForm(node.typed.checked)) return {a.then("dense", {}, {b})};
    node.require(node.result().rank() <= mostMatmulAxes, "more than 5 axes");
    return node.emit("BATCH_MATMUL", {a, b}, {{"adj_x", 0}, {"adj_y", 0}});
}

/// Batch × heads × positions × width.
Symbol byHeads(Symbol x, int64_t heads) {
    if (x.rank() == 4) return x;
    return transposed(reshaped(x, {x.shape()[0], x.shape()[1], heads, exactDiv(x.shape()[2], heads)}), {0, 2, 1, 3});
}

Symbol withHeadsRepeated(Symbol x, const Size& heads) {
    const Shape shape = x.shape();
    if (knownEqual(shape[1], heads) || shape[1] == 1) return x;
    const Size copies = exactDiv(heads, shape[1]);
    if (!copies.isNumber()) throw Unsupported("its count of heads is not known");
    return reshaped(x.then("tile", {{"repeats", Dims{1, 1, copies.number(), 1}}}),
                    {shape[0], heads, shape[2], shape[3]});
}

Symbols exportAttention(NodeExport& node) {
    node.requireDefaults({"softcap", "cache", "scores"});
    node.require(!node.input(4) && !node.input(6), "a past, or lengths of keys");
    const int64_t heads = node.attrs.integer("heads");
    const int64_t keyHeads = node.attrs.has("key_heads") ? node.attrs.integer("key_heads") : heads;
    const Symbol query = byHeads(node.input(0), heads);
    const Symbol key = withHeadsRepeated(byHeads(node.input(1), keyHeads), query.shape()[1]);
    const Symbol values = withHeadsRepeated(byHeads(node.input(2), keyHeads), query.shape()[1]);
    node.require(node.attrs.has("scale") || query.shape()[3].isNumber(), "heads of unknown width");
    const double scale = node.attrs.has("scale") ? node.attrs.real("scale")
                                                 : 1 / std::sqrt(static_cast<double>(query.shape()[3].number()));
    Symbol scores = (query * scale).then("matmul", {}, {withLastAxesSwapped(key)});
    const Symbol mask = node.input(3);
    const Symbol hidden = scores.like(-INFINITY);
    if (mask) scores = mask.fact().dtype == DType::Bool ? mask.then("select", {}, {scores, hidden}) : scores + mask;
    if (node.attrs.boolean("causal")) {
        const Symbol asking = positionsUpTo(query.shape()[2], query).then("unsqueeze", {{"axes", Dims{1}}});
        scores = eltwise("le", positionsUpTo(key.shape()[2], key), asking).then("select", {}, {scores, hidden});
    }
    Symbol weights = scores.then("softmax");
    // A query that sees no key gives zeros.
    if (mask)
        weights = eltwise("gt", scores.then("reduce", {{"mode", "max"}, {"axes", Dims{3}}}), scores.like(-FLT_MAX))
                      .then("select", {}, {weights, weights.like(0)});
    const Symbol mixed = weights.then("matmul", {}, {values});
    return {node.result().rank() == 4 ? mixed : reshaped(transposed(mixed, {0, 2, 1, 3}), node.result().shape)};
}

}  // namespace

Part addProduct(OperationImport& op, std::string_view ours, const Part& data, const ProductInputs& inputs,
                Fields attrs) {
    const TensorEntry& weights = op.tensor(inputs.weights);
    // Such weights are read as if they were signed.
    if (isFloat(data.fact.dtype) && weights.type == "uint8") throw Unsupported("it has uint8 weights for float data");
    Parts operands{data, op.weights(inputs.weights, inputs.order)};
    if (op.has(inputs.bias)) operands.push_back(op.weights(inputs.bias));
    if (const Scales& scales = weights.scales; scales.steps.size() > 1) {
        if (scales.axis != inputs.filterAxis ||
            std::ranges::count(scales.zeroPoints, 0) != std::ssize(scales.zeroPoints))
            throw Unsupported("its weights do not have one scale for each output channel, with zero points of 0");
        operands.resize(3);
        operands.push_back(op.target.scalesOf(op.operation.inputs[inputs.weights]));
        attrs.set("weight_scales", "wired");
    }
    return op.add(ours, operands, attrs);
}

std::pair<Symbol, Symbol> weightsAndBiasOf(const NodeExport& node, const std::vector<int>& order, int filterAxis) {
    Symbol weights = transposed(node.input(1), order);
    Symbol bias = node.input(2);
    const Size& filters = weights.shape()[filterAxis];
    node.require(filters.isNumber(), "a count of filters that is not known");
    const std::optional<Quantization>& grid = node.fact(0).quantization;
    Scales scales{weightScalesOf(node), {}, filterAxis};
    scales.zeroPoints.resize(scales.steps.size());
    if (node.attrs.has("weight_scales")) weights = withScales(weights, scales);
    if (!bias) bias = node.writer.constant(Tensor::filled(grid ? DType::Int32 : DType::Float32, {filters.number()}, 0));
    if (bias.rank() == 1 && knownDifferent(bias.shape()[0], filters))
        bias = bias.then("slice", {{"starts", Dims{0}}, {"ends", Dims{filters.number()}}});
    node.require(knownEqual(elementCount(bias.shape()), filters), "a bias of another length");
    if (!grid || !bias.data()) return {weights, bias};
    for (float& step : scales.steps) step *= static_cast<float>(grid->scale);
    scales.axis = 0;
    return {weights, withScales(bias, scales)};
}

void addProductRules(Rules& rules) {
    rules.imports["FULLY_CONNECTED"] = {importFullyConnected};
    rules.imports["BATCH_MATMUL"] = {importBatchMatmul, ImportRule::Kept};
    rules.exports.insert({{"dense", exportDense}, {"matmul", exportMatmul}, {"attention", exportAttention}});
}

}  // namespace sw::tflite
