#include <algorithm>
#include <cmath>
#include "core/formats/onnx/operators/quantized.h"
#include "core/formats/onnx/rules.h"

// The standard's attention is our node. ONNX Runtime's forms are blocks around it.
namespace sw::onnx {
namespace {

constexpr std::array<std::string_view, 4> scoreSteps{"scaled", "masked", "capped", "weights"};

void importAttention(NodeImport& node) {
    const int64_t step = node.integer("qk_matmul_output_mode", 0);
    if (step < 0 || step >= std::ssize(scoreSteps)) node.require("qk_matmul_output_mode", 0);
    if (node.outputCount() > 3)
        node.set("scores", scoreSteps[step]);
    else
        node.set("cache", node.outputCount() > 1);
    // The softmax is taken in float32 or wider, whatever this allows.
    node.ignore("softmax_precision");
}

/// ONNX wants all three at one rank, with head counts at rank 3 only, and a mask with a row for each query.
void exportAttention(NodeExport& node, Fields& attributes, Symbols& inputs) {
    const Attributes& attrs = node.attrs;
    if (node.isWired(6)) node.need(24);
    if (attrs.boolean("cap_first") && attrs.real("softcap") > 0) throw Error("ONNX caps the scores after their mask");
    if (node.fact(1).rank() != node.rank() || node.fact(2).rank() != node.rank())
        throw Error("ONNX needs queries, keys and values of one rank");
    attributes.erase("q_num_heads");
    attributes.erase("kv_num_heads");
    if (node.rank() == 3) {
        attributes.set("q_num_heads", attrs.integer("heads"));
        attributes.set("kv_num_heads", attrs.integer(attrs.has("key_heads") ? "key_heads" : "heads"));
    }
    if (const auto* step = std::ranges::find(scoreSteps, attrs.word("scores")); step != scoreSteps.end())
        attributes.set("qk_matmul_output_mode", step - scoreSteps.begin());
    const Fact* mask = node.factIfKnown(3);
    if (mask && (mask->rank() < 2 || (mask->shape[mask->rank() - 2] == 1 && node.fact(0).shape[node.rank() - 2] != 1)))
        inputs[3] = node.emit("Expand", {inputs[3], node.join({node.size(node.rank() - 2), node.integers({1})})});
}

/// ONNX wants the heads stated, and a position for each place of each item.
void exportRotary(NodeExport& node, Fields& attributes, Symbols& inputs) {
    const int steps = node.rank() - 2;
    if (node.rank() == 3 && !node.attrs.has("heads")) {
        const Size heads = exactDiv(node.fact(0).shape[2], node.fact(1).shape.back() * 2);
        if (!heads.isNumber()) throw Error("ONNX needs to know how many heads it has");
        attributes.set("num_heads", heads.number());
    }
    const auto fits = [&](int port) {
        const Shape& shape = node.fact(port).shape;
        return shape.size() > 1 && shape[0] == node.fact(0).shape[0] && shape[1] == node.fact(0).shape[steps];
    };
    if (fits(node.isWired(3) ? 3 : 1)) return;
    if (!node.isWired(3)) {
        const Symbol shape = node.join({node.size(0), node.size(steps), node.integers({1})});
        for (const int table : {1, 2}) inputs[table] = node.emit("Expand", {inputs[table], shape});
        return;
    }
    inputs[3] = node.cast(inputs[3], DType::Int64);
    if (node.fact(3).rank() < 2) {
        const Symbol run = node.emit(
            "Range", {node.scalar(DType::Int64, 0), node.reshape(node.size(steps), {}), node.scalar(DType::Int64, 1)});
        inputs[3] = node.emit("Add", {inputs[3], run});
    }
    inputs[3] = node.emit("Expand", {inputs[3], node.join({node.size(0), node.size(steps)})});
}

void importRuntimeRotary(NodeImport& node) {
    node.become("rotary");
    for (const int input : {2, 3, 1}) node.connect(input);
    if (const int64_t heads = node.integer("num_heads", 0); heads > 0) node.set("heads", heads);
    node.copy("rotary_embedding_dim", "width");
    node.copyFlag("interleaved", "interleaved");
    node.require("scale", 1);
    node.require("is_packed_batching", 0);
}

/// 0 stands for the usual scale.
Value runtimeScale(NodeImport& node) {
    return node.real("scale", 0) == 0 ? Value() : node.take("scale");
}

/// What is added to the scores: `bias`, and a large negative number for each key that the mask at `input` hides.
/// That is a length for each item, or 0 and 1 for each key, perhaps for each query.
Wire paddingBias(NodeImport& node, int input, const Wire& mask, const Wire& keyCount, const Wire& like,
                 const Wire& bias) {
    Composition& parts = node.parts;
    const double hidden = node.real("mask_filter_value", -10000);
    if (!mask.isWired()) return bias;
    const int rank = node.fact(input).rank();
    if (rank < 1 || rank > 3 || (rank == 1 && knownDifferent(node.fact(input).shape[0], node.fact(0).shape[0])))
        throw Unsupported("a mask of shape {} is not supported", toString(node.fact(input).shape));
    const Wire spread = parts.cast(parts.unsqueeze(mask, axisRange(1, 5 - rank)), DType::Int64);
    const Wire seen = parts.combine("gt", spread, rank == 1 ? parts.range(keyCount) : parts.integers({0}));
    return parts.combine(
        "sum", parts.add("hidden", "select", {seen, parts.number(0, like), parts.number(hidden, like)}), bias);
}

Fields runtimeAttention(NodeImport& node) {
    return {{"heads", node.integer("num_heads", 0)},
            {"causal", node.integer("unidirectional", 0) != 0},
            {"scale", runtimeScale(node)},
            {"cache", node.outputCount() > 1}};
}

/// From the projections of queries, keys and values, side by side. The past has its keys and values stacked.
void attendPacked(NodeImport& node, const Wire& projected, int maskInput, const Wire& mask, const Wire& past,
                  const Wire& bias) {
    Composition& parts = node.parts;
    node.require("do_rotary", 0);
    node.require("past_present_share_buffer", 0);
    node.ignore("rotary_embedding_dim");
    const Value sizes = node.take("qkv_hidden_sizes");
    const std::string split =
        parts.add("parts", "split", {projected}, {{"axis", -1}, {"sizes", sizes}, {"parts", 3}}).node;
    const auto pastPart = [&](int64_t index) {
        return past.isWired()
                   ? parts.add("past part", "squeeze", {parts.slice(past, 0, index, index + 1)}, {{"axes", Dims{0}}})
                   : Wire();
    };
    const Wire steps = parts.size(projected, 1);
    const Wire keyCount = parts.combine("sum", steps, past.isWired() ? parts.size(past, 3) : Wire());
    const std::vector<Wire> inputs{{split, 0},  {split, 1},
                                   {split, 2},  paddingBias(node, maskInput, mask, keyCount, projected, bias),
                                   pastPart(0), pastPart(1)};
    const std::string attended = parts.add("attention", "attention", inputs, runtimeAttention(node)).node;
    const auto present = [&] {
        return parts.add("stacked", "concat",
                         {parts.unsqueeze({attended, 1}, {0}), parts.unsqueeze({attended, 2}, {0})}, {{"axis", 0}});
    };
    node.results({{"result", {attended}}, {"present", node.outputCount() > 1 ? present() : Wire()}});
}

void importPackedAttention(NodeImport& node) {
    const Wire projected = node.parts.add(
        "projected", "dense", {node.requiredPort(0, "data"), node.requiredPort(1, "weights"), node.port(2, "bias")});
    const Wire mask = node.port(3, "mask");
    const Wire past = node.port(4, "past");
    attendPacked(node, projected, 3, mask, past, node.port(5, "score bias"));
}

void importQuantizedAttention(NodeImport& node) {
    QuantizedWires data{node.requiredPort(0, "data")};
    QuantizedWires weights{node.requiredPort(1, "weights")};
    const Wire bias = node.requiredPort(2, "bias");
    data.scale = node.requiredPort(3, "data scale");
    weights.scale = node.requiredPort(4, "weights scale");
    const Wire mask = node.port(5, "mask");
    data.zeroPoint = node.port(6, "data zero point");
    weights.zeroPoint = node.port(7, "weights zero point");
    const Wire past = node.port(8, "past");
    attendPacked(node, node.parts.combine("sum", scaledProduct(node.parts, data, weights), bias), 5, mask, past, {});
}

void importMultiHeadAttention(NodeImport& node) {
    Composition& parts = node.parts;
    std::vector<Wire> inputs{node.requiredPort(0, "query"), node.requiredPort(1, "key"), node.requiredPort(2, "value")};
    const Wire bias = node.port(3, "bias");
    const Wire mask = node.port(4, "mask");
    const Wire scoreBias = node.port(5, "score bias");
    const Wire pastKey = node.port(6, "past key");
    const Wire pastValue = node.port(7, "past value");
    // Keys and values that come by heads have been projected already.
    const int biased = !bias.isWired() ? 0 : node.fact(1).rank() == 3 ? 3 : 1;
    Wire start = biased > 0 ? parts.integers({0}) : Wire();
    for (int k = 0; k < biased; ++k) {
        const Wire end = parts.combine("sum", start, parts.size(inputs[k], -1));
        inputs[k] = parts.combine("sum", inputs[k],
                                  parts.add("bias part", "slice", {bias}, {}, {{"starts", start}, {"ends", end}}));
        start = end;
    }
    const Wire steps = parts.size(inputs[1], -2);
    const Wire keyCount = parts.combine("sum", steps, pastKey.isWired() ? parts.size(pastKey, 2) : Wire());
    inputs.insert(inputs.end(), {paddingBias(node, 4, mask, keyCount, inputs[0], scoreBias), pastKey, pastValue});
    const std::string attended = parts.add("attention", "attention", inputs, runtimeAttention(node)).node;
    node.results({{"result", {attended}}, {"present key", {attended, 1}}, {"present value", {attended, 2}}});
}

/// Each item of the batch has a length of its own, within a cache that may have room to spare.
class GroupQueryImport {
public:
    explicit GroupQueryImport(NodeImport& node) : node_(node), parts_(node.parts) {}

    void run() {
        std::array<Wire, 3> given{node_.requiredPort(0, "query"), node_.port(1, "key"), node_.port(2, "value")};
        const std::array past{node_.port(3, "past key"), node_.port(4, "past value")};
        const Wire last = parts_.cast(parts_.reshape(node_.requiredPort(5, "last positions"), {-1}), DType::Int64);
        const Wire total = parts_.cast(parts_.reshape(node_.requiredPort(6, "total length"), {-1}), DType::Int64);
        const Wire steps = parts_.size(given[0], 1);
        const Wire length = parts_.combine("sum", last, parts_.integers({1}));
        const Wire before = parts_.combine("sub", length, steps);
        const Wire start = parts_.combine("max", before, parts_.integers({0}));
        const Wire first = parts_.unsqueeze(start, {1});
        const Wire positions = parts_.combine("sum", first, parts_.range(steps));
        given = byHeads(given);
        turn(given, positions);

        const Wire end = parts_.combine("sum", parts_.add("latest", "reduce", {start}, {{"mode", "max"}}), steps);
        const Wire needed = parts_.combine("max", total, end);
        const Wire room = parts_.combine("max", needed, past[0].isWired() ? parts_.size(past[0], 2) : Wire());
        std::array<Wire, 2> present;
        for (size_t k = 0; k < present.size(); ++k)
            present[k] = parts_.add("cache", "update_cache",
                                    {padded(past[k].isWired() ? past[k] : given[k + 1], 2, room), given[k + 1], start});
        node_.require("qk_output", 0);
        if (node_.integer("smooth_softmax", 0) != -1) node_.require("smooth_softmax", 0);
        const Wire attended =
            parts_.add("attention", "attention",
                       {given[0], present[0], present[1], maskFor(positions, parts_.size(present[0], 2))},
                       {{"scale", runtimeScale(node_)}, {"softcap", node_.take("softcap")}, {"cap_first", true}});
        node_.results({{"result", parts_.reshape(parts_.transpose(attended, {0, 2, 1, 3}), {0, 0, -1})},
                       {"present key", present[0]},
                       {"present value", present[1]}});
    }

private:
    /// Without keys and values, all three lie side by side in the queries.
    std::array<Wire, 3> byHeads(const std::array<Wire, 3>& given) {
        const int64_t heads = node_.integer("num_heads", 0);
        const int64_t shared = node_.integer("kv_num_heads", 0);
        if (std::min(heads, shared) < 1 || std::max(heads, shared) > INT32_MAX)
            throw Unsupported("it needs positive counts of heads");
        const auto split = [&](const Wire& value, int64_t count) {
            return parts_.transpose(parts_.reshape(value, {0, 0, count, -1}), {0, 2, 1, 3});
        };
        if (given[1].isWired()) return {split(given[0], heads), split(given[1], shared), split(given[2], shared)};
        const std::string all = parts_
                                    .add("parts", "split", {split(given[0], heads + 2 * shared)},
                                         {{"axis", 1}, {"sizes", Dims{heads, shared, shared}}})
                                    .node;
        return {Wire{all, 0}, Wire{all, 1}, Wire{all, 2}};
    }

    void turn(std::array<Wire, 3>& heads, const Wire& positions) {
        const Wire cosines = node_.port(7, "cosines");
        const Wire sines = node_.port(8, "sines");
        const Wire stated = node_.port(9, "position ids");
        const bool interleaved = node_.integer("rotary_interleaved", 0) != 0;
        if (node_.integer("do_rotary", 0) == 0) return;
        const Shape& table = node_.fact(7).shape;
        if (table.size() != 2 || !table[1].isNumber()) throw Unsupported("the width of its tables is not known");
        for (const int k : {0, 1})
            heads[k] = parts_.add("turned", "rotary", {heads[k], cosines, sines, stated.isWired() ? stated : positions},
                                  {{"width", 2 * table[1].number()}, {"interleaved", interleaved}});
    }

    Wire padded(const Wire& value, int axis, const Wire& size) {
        const Wire amounts =
            parts_.add("amounts", "concat",
                       {parts_.integers({0}), parts_.combine("sub", size, parts_.size(value, axis))}, {{"axis", 0}});
        return parts_.add("padded", "pad", {value, amounts}, {{"padding", "wired"}, {"axes", Dims{axis}}});
    }

    Wire maskFor(const Wire& positions, const Wire& room) {
        const Wire queries = parts_.unsqueeze(positions, {1, 3});
        const Wire back = parts_.combine("sub", queries, parts_.range(room));
        Wire seen = parts_.combine("ge", back, parts_.integers({0}));
        if (const int64_t window = node_.integer("local_window_size", -1); window > 0)
            seen = parts_.combine("logic_and", seen, parts_.combine("lt", back, parts_.integers({window})));
        const Wire bias = node_.port(10, "score bias");
        return bias.isWired()
                   ? parts_.add("hidden", "select", {seen, padded(bias, 3, room), parts_.number(-INFINITY, bias)})
                   : seen;
    }

    NodeImport& node_;
    Composition& parts_;
};

}  // namespace

void addAttentionRules(Rules& rules) {
    rules.add(
        {"Attention",
         23,
         "attention",
         {0, 1, 2, 3, 4, 5, 6},
         {},
         {{"q_num_heads", "heads"}, {"kv_num_heads", "key_heads"}, {"is_causal", "causal"}, {"scale"}, {"softcap"}},
         {},
         importAttention,
         exportAttention});
    const auto importHeads = [](NodeImport& node) {
        if (node.integer("num_heads", 0) == 0) node.set("heads", {});
    };
    rules.add({"RotaryEmbedding",
               23,
               "rotary",
               {0, 1, 2, 3},
               {},
               {{"num_heads", "heads"}, {"rotary_embedding_dim", "width"}, {"interleaved"}},
               {},
               importHeads,
               exportRotary});
    rules.imports["com.microsoft.RotaryEmbedding"] = importRuntimeRotary;
    rules.imports["com.microsoft.Attention"] = importPackedAttention;
    rules.imports["com.microsoft.QAttention"] = importQuantizedAttention;
    rules.imports["com.microsoft.MultiHeadAttention"] = importMultiHeadAttention;
    rules.imports["com.microsoft.GroupQueryAttention"] = [](NodeImport& node) { GroupQueryImport(node).run(); };
}

}  // namespace sw::onnx
