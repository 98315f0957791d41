#include <algorithm>
#include "core/formats/onnx/rules.h"
#include "core/ops/spelling.h"

// Recurrent layers, losses and linear algebra.
namespace sw::onnx {
namespace {

struct GateFunction {
    std::string_view theirs;
    std::string_view ours;
};

constexpr auto gateFunctions = std::to_array<GateFunction>({{"Relu", "relu"},
                                                            {"Tanh", "tanh"},
                                                            {"Sigmoid", "sigmoid"},
                                                            {"Affine", "affine"},
                                                            {"LeakyRelu", "leaky_relu"},
                                                            {"ThresholdedRelu", "thresholded_relu"},
                                                            {"ScaledTanh", "scaled_tanh"},
                                                            {"HardSigmoid", "hard_sigmoid"},
                                                            {"Elu", "elu"},
                                                            {"Softsign", "softsign"},
                                                            {"Softplus", "softplus"}});

void importRecurrent(NodeImport& node) {
    // The weights have it too.
    const Value units = node.take("hidden_size");
    if (const Fact* weights = node.factIfKnown(2);
        !weights || weights->rank() != 3 || toValue(weights->shape).list()[2] != units)
        node.ignore("hidden_size");
    node.ignore("output_sequence");
    Value::List functions;
    for (const Value names = node.take("activations"); const Value& name : listOf(names)) {
        const auto* found = std::ranges::find_if(gateFunctions, [&](const GateFunction& each) {
            return name.isText() && equalIgnoringCase(each.theirs, name.text());
        });
        if (found == gateFunctions.end()) throw Unsupported("the activation {} is not supported", toBriefJson(name));
        functions.emplace_back(found->ours);
    }
    // The standard's own default lists two, even for one direction.
    if (node.operation.type == "RNN" && functions.size() == 2 && node.text("direction", "") != "bidirectional")
        functions.pop_back();
    if (!functions.empty()) node.set("activations", functions);
}

/// ONNX Runtime refuses the layout attribute, so a batch that comes first is moved.
Symbols exportRecurrent(NodeExport& node, DirectRule rule) {
    const bool batchFirst = node.attrs.boolean("batch_first");
    std::erase_if(rule.attributes, [](const DirectRule::Attribute& each) { return each.theirs == "layout"; });
    rule.alsoExport = [batchFirst](NodeExport& same, Fields& attributes, Symbols& inputs) {
        const Size& units = same.fact(2).shape[2];
        if (!units.isNumber()) throw Error("ONNX needs to know how many units it has");
        attributes.set("hidden_size", units.number());
        Value::List functions;
        for (const Value& name : listOf(same.attrs["activations"])) {
            const auto* found = std::ranges::find(gateFunctions, name.text(), &GateFunction::ours);
            if (found == gateFunctions.end()) throw Error("ONNX has no {} for its gates", quote(name.text()));
            functions.emplace_back(found->theirs);
        }
        if (!functions.empty()) attributes.set("activations", Fields{{"texts", functions}});
        if (inputs[4].dtype) inputs[4] = same.cast(inputs[4], DType::Int32);
        for (const size_t input : {0, 5, 6})
            if (batchFirst && input < inputs.size() && !inputs[input].name.empty())
                inputs[input] = same.transpose(inputs[input], {1, 0, 2});
    };
    Symbols results = rule.exportNode(node);
    for (size_t k = 0; batchFirst && k < results.size(); ++k)
        results[k] = node.transpose(results[k], k == 0 ? Dims{2, 0, 1, 3} : Dims{1, 0, 2});
    return results;
}

void addRecurrent(Rules& rules, std::string_view type, std::string_view op, std::vector<int> ports,
                  std::vector<DirectRule::Attribute> attributes) {
    attributes.insert(attributes.end(), {{"direction", "direction", {}, {{"bidirectional", "both"}}},
                                         {"layout", "batch_first"},
                                         {"activation_alpha", "alphas"},
                                         {"activation_beta", "betas"},
                                         {"clip"}});
    const DirectRule rule{type, oldestOpset, op, std::move(ports), {}, std::move(attributes), {}, importRecurrent};
    rules.imports[type] = [rule](NodeImport& node) { rule.importOperation(node); };
    rules.exports[op] = [rule](NodeExport& node) { return exportRecurrent(node, rule); };
}

}  // namespace

void addLayerRules(Rules& rules) {
    addRecurrent(rules, "LSTM", "lstm", {0, 1, 2, 3, 4, 5, 6, 7}, {{"input_forget"}});
    addRecurrent(rules, "GRU", "gru", {0, 1, 2, 3, 4, 5}, {{"linear_before_reset"}});
    addRecurrent(rules, "RNN", "rnn", {0, 1, 2, 3, 4, 5}, {});

    const std::vector<DirectRule::Attribute> counting{{"reduction"}, {"ignore_index", "ignore"}};
    rules.add({"NegativeLogLikelihoodLoss",
               12,
               "loss",
               {0, 1, 2},
               {{"mode", "nll"}, {"log_probabilities", false}},
               counting});
    rules.add({"SoftmaxCrossEntropyLoss",
               12,
               "loss",
               {0, 1, 2},
               {{"mode", "cross_entropy"}},
               counting,
               {},
               [](NodeImport& node) { node.set("log_probabilities", node.outputCount() > 1); }});

    rules.add({"Det", 11, "determinant", {0}});
    rules.imports["Einsum"] = [](NodeImport& node) {
        node.become("einsum", node.inputCount(), {{"equation", node.text("equation", "")}});
    };
    rules.exports["einsum"] = [](NodeExport& node) {
        node.need(12);
        Symbols inputs;
        for (int port = 0; port < node.inputCount(); ++port) inputs.push_back(node.input(port));
        return Symbols{node.emit("Einsum", inputs, {{"equation", node.attrs.word("equation")}})};
    };
}

}  // namespace sw::onnx
