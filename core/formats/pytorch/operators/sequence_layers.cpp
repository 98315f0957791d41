#include <fmt/format.h>

#include "core/formats/pytorch/rules.h"

// Attention and recurrent layers.
namespace sw::pytorch {
namespace {

std::string learnedAttentionCode(NodeCode& node) {
    const int key = node.isWired(1) ? 1 : 0;
    const int value = node.isWired(2) ? 2 : key;
    const std::string units = node.sizeAhead(0, 2);
    const std::string heads = node.number("heads");
    const std::string layer = node.layer(
        call("nn.MultiheadAttention",
             {units, heads, keyword("bias", literal(node.attrs.boolean("use_bias")), "True"),
              keyword("kdim", node.sizeAhead(key, 2), units), keyword("vdim", node.sizeAhead(value, 2), units),
              "batch_first=True", dtypeArgument(node.fact(0).dtype)}));
    std::string mask;
    if (node.isWired(3) || node.attrs.boolean("causal"))
        mask = call("additive_mask",
                    {node.input(0), node.input(key), node.input(3), literal(node.attrs.boolean("causal"))});
    if (node.isWired(3) && node.fact(3).rank() > 2)
        mask = method(method(mask, "expand", {node.size(0, 0), heads, "-1", "-1"}), "flatten", {"0", "1"});
    return call(layer,
                {node.input(0), node.input(key), node.input(value), keyword("attn_mask", mask), "need_weights=False"}) +
           "[0]";
}

std::string attentionCode(NodeCode& node) {
    const Attributes& attrs = node.attrs;
    if (node.at.checked().ownsWeights) return learnedAttentionCode(node);
    if (attrs.real("softcap") > 0 || node.isWired(6) || !attrs.is("scores", "none"))
        throw Error("PyTorch's attention has no softcap and no lengths of keys, and does not give its scores");
    const std::string heads = node.number("heads");
    const std::string causal = literal(attrs.boolean("causal"));
    const std::string scale = keyword("scale", node.number("scale"));
    const auto hasHeads = [&](int port) { return node.factIfKnown(port) && node.fact(port).rank() == 4; };
    if (hasHeads(0) && hasHeads(1) && hasHeads(2) && node.inputCount() == 3 && !attrs.boolean("cache"))
        return call("F.scaled_dot_product_attention",
                    {joined(node.inputs()), keyword("is_causal", causal, "False"), scale,
                     knownEqual(node.fact(0).shape[1], node.fact(1).shape[1]) ? "" : "enable_gqa=True"});
    return call("attend",
                {joined(node.inputs(0, 3)), tupleOf({heads, attrs.has("key_heads") ? node.number("key_heads") : heads}),
                 keyword("mask", node.input(3), "None"),
                 node.isWired(4) ? keyword("past", tupleOf(node.inputs(4, 6))) : "", keyword("causal", causal, "False"),
                 scale}) +
           (attrs.boolean("cache") ? "" : "[0]");
}

struct RecurrentKind {
    std::string_view module;
    std::string_view function;
    /// For each of PyTorch's gates, its place in ours.
    Dims gates;

    int stateCount() const { return gates.size() == 4 ? 2 : 1; }
};

/// PyTorch takes both of an LSTM's states, or neither.
std::string statesOf(const NodeCode& node, const RecurrentKind& kind, int first) {
    if (kind.stateCount() == 1 || (!node.isWired(first) && !node.isWired(first + 1)))
        return node.isWired(first) ? node.input(first) : "";
    const auto state = [&](int port, int other) {
        return node.isWired(port) ? node.input(port) : call("torch.zeros_like", {node.input(other)});
    };
    return tupleOf({state(first, first + 1), state(first + 1, first)});
}

std::string ownedRecurrentCode(NodeCode& node, const RecurrentKind& kind) {
    const Attributes& attrs = node.attrs;
    const std::string layer = node.layer(call(
        kind.module, {node.sizeAhead(0, 2), node.number("units"),
                      keyword("num_layers", std::to_string(attrs.integer("layers")), "1"),
                      keyword("bias", literal(attrs.boolean("use_bias")), "True"),
                      keyword("batch_first", literal(attrs.boolean("batch_first")), "False"),
                      attrs.is("direction", "both") ? "bidirectional=True" : "", dtypeArgument(node.fact(0).dtype)}));
    std::string value = call(layer, {node.input(0), statesOf(node, kind, 1)});
    if (kind.stateCount() == 1) return value;
    if (node.isRead(1) || node.isRead(2)) return call("with_states", {value});
    node.giveFirstOnly("");
    return value + "[0]";
}

/// Empty unless the weights are constants that the module can own.
std::optional<std::string> recurrentModule(NodeCode& node, const RecurrentKind& kind) {
    const std::array wired{node.wiredWeight(1), node.wiredWeight(2), node.wiredWeight(3)};
    if (!wired[0] || !wired[1] || (node.isWired(3) && !wired[2])) return std::nullopt;
    const int64_t directions = wired[0]->data.dims()[0];
    const int64_t rows = wired[0]->data.dims()[1];
    const int64_t features = wired[0]->data.dims()[2];
    const int64_t units = wired[1]->data.dims()[2];
    std::vector<StoredTensor> tensors;
    for (int64_t direction = 0; direction < directions; ++direction) {
        const auto add = [&](std::string_view name, const StoredTensor& whole, int64_t firstRow, const Dims& dims) {
            const int64_t gate = elementCount(dims) / std::ssize(kind.gates);
            tensors.push_back(rearranged(fmt::format("{}_l0{}", name, direction == 0 ? "" : "_reverse"), whole, dims,
                                         [gate, gates = kind.gates, first = firstRow * elementCount(dims) / rows](
                                             int64_t i) { return first + gates[i / gate] * gate + i % gate; }));
        };
        add("weight_ih", *wired[0], direction * rows, {rows, features});
        add("weight_hh", *wired[1], direction * rows, {rows, units});
        if (!wired[2]) continue;
        add("bias_ih", *wired[2], 2 * direction * rows, {rows});
        add("bias_hh", *wired[2], (2 * direction + 1) * rows, {rows});
    }
    return node.member(
        Member::Module,
        call(kind.module, {joined(textsOf({features, units})), wired[2] ? "" : "bias=False",
                           directions == 2 ? "bidirectional=True" : "", dtypeArgument(wired[0]->data.dtype())}),
        tensors);
}

std::string recurrentCode(NodeCode& node, const RecurrentKind& kind) {
    const Attributes& attrs = node.attrs;
    if (node.at.checked().ownsWeights) return ownedRecurrentCode(node, kind);
    const std::string usual = kind.gates.size() == 1   ? "tanh"
                              : kind.gates.size() == 3 ? "sigmoidtanh"
                                                       : "sigmoidtanhtanh";
    std::string functions;
    for (const Value& each : sw::listOf(attrs["activations"])) functions += each.text();
    if ((!functions.empty() && functions != usual && functions != usual + usual) || attrs.has("clip"))
        throw Error("PyTorch's layer has only the usual functions, and does not clip");
    if (node.isWired(4) || node.isWired(7) || attrs.is("direction", "reverse") || attrs.boolean("batch_first"))
        throw Error(
            "PyTorch's layer takes no lengths or peepholes, does not only go in reverse, and keeps its states with the "
            "batch second");
    if (kind.gates.size() == 3 ? !attrs.boolean("linear_before_reset")
                               : kind.gates.size() == 4 && attrs.boolean("input_forget"))
        throw Error("PyTorch's layer wires its gates differently");
    if (const std::optional<std::string> module = recurrentModule(node, kind))
        return call("by_direction", {call(*module, {node.input(0), statesOf(node, kind, 5)})});
    return call("by_direction",
                {call("recur", {std::string(kind.function), tupleOf(textsOf(kind.gates)), node.input(0),
                                listOf(node.inputs(1, 4)),
                                listOf({node.input(5), kind.stateCount() == 2 ? node.input(6) : ""})})});
}

}  // namespace

void addSequenceLayerRules(Rules& rules) {
    rules["attention"] = attentionCode;
    rules["rotary"] = [](NodeCode& node) {
        return call("rotate_pairs",
                    {joined(node.inputs(0, 3)), node.input(3), node.attrs.has("heads") ? node.number("heads") : "0",
                     node.number("width"), literal(node.attrs.boolean("interleaved"))});
    };
    rules["lstm"] = [](NodeCode& node) { return recurrentCode(node, {"nn.LSTM", "torch.lstm", {0, 2, 3, 1}}); };
    rules["gru"] = [](NodeCode& node) { return recurrentCode(node, {"nn.GRU", "torch.gru", {1, 0, 2}}); };
    rules["rnn"] = [](NodeCode& node) { return recurrentCode(node, {"nn.RNN", "torch.rnn_tanh", {0}}); };
}

}  // namespace sw::pytorch
