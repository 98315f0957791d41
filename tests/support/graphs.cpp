#include "tests/support/graphs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/formats/graph/graph_file.h"
#include "core/infer/inference.h"

namespace sw::test {
namespace {

/// Draws with plain arithmetic, because the standard distributions differ between libraries.
class Dice {
public:
    explicit Dice(std::mt19937& random) : random_(random) {}

    int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
    bool oneIn(int64_t count) { return between(1, count) == 1; }
    template <typename T>
    T pick(const std::vector<T>& choices) {
        return choices[random_() % choices.size()];
    }
    Value word(const Value::List& choices) { return pick(choices); }
    Dims list(int64_t count, int64_t low, int64_t high) {
        Dims numbers(count);
        for (int64_t& number : numbers) number = between(low, high);
        return numbers;
    }
    std::vector<Dims> pairs(int64_t count, int64_t high) {
        std::vector<Dims> all(count);
        for (Dims& pair : all) pair = list(2, 0, high);
        return all;
    }

private:
    std::mt19937& random_;
};

Fields randomSource(Dice& dice) {
    const auto channels = dice.pick<int64_t>({1, 3, 3, 17});
    const Dims shape =
        dice.oneIn(3) ? Dims{channels} : Dims{dice.pick<int64_t>({1, 4}), dice.pick<int64_t>({1, 6, 6}), 9, channels};
    return {{"dtype", toString(dice.oneIn(2) ? DType::Float32 : allDTypes[dice.between(0, 6)])},
            {"shape", shape},
            {"fill", "noise"},
            {"range", Dims{-9, 9}},
            {"seed", dice.between(0, 999)}};
}

Fields randomEltwise(Dice& dice) {
    Fields attrs{{"mode", dice.pick(findOperator("eltwise")->attributes[0].words)}};
    if (dice.oneIn(4)) attrs.set("activation", dice.word({"relu", "relu1", "relu6"}));
    if (attrs["activation"] == "relu" && dice.oneIn(2)) attrs.set("negative_slope", 0.25);
    if (attrs["mode"] == "sum" && dice.oneIn(2)) attrs.set("coefficients", Value::List{0.5, -2});
    if (dice.oneIn(6)) attrs.set("input_factors", Value::List{2, Value::List{1, 0.5, -1}});
    if (dice.oneIn(6)) attrs.set("strides", std::vector(2, dice.list(4, 1, 2)));
    if (dice.oneIn(5)) attrs.set("output_padding", dice.pairs(4, 1));
    return attrs;
}

Fields randomPool(Dice& dice) {
    return {{"mode", dice.word({"avg", "max", "l2"})},
            {"kernel", dice.oneIn(8) ? Value("global") : dice.list(2, 1, 3)},
            {"strides", dice.list(2, 1, 3)},
            {"dilations", dice.list(2, 1, 2)},
            {"padding", dice.word({"valid", "same", "same_lower", dice.pairs(2, 1)})},
            {"layout", dice.word({"NHWC", "NCHW"})},
            {"ceil_mode", dice.oneIn(2)},
            {"count_include_pad", dice.oneIn(2)}};
}

/// Backends may differ in the last bits of these.
bool roundsLoosely(const Node& node, const Fact& result) {
    const Value& mode = node.attrs["mode"];
    return (isFloat(result.dtype) && (mode == "avg" || mode == "l2")) || mode == "pow";
}

}  // namespace

Graph graphOf(std::string_view nodes) {
    return parseGraph(fmt::format(R"({{"shapewire": 1, "nodes": [{}]}})", nodes), {});
}

std::string layeredNodes(int layers) {
    std::string nodes = R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [4, 8], "fill": "count"}},
        {"id": "/stem/norm", "op": "unary", "inputs": ["x"], "attrs": {"mode": "abs"}},
        {"id": "/stem/act", "op": "activation", "inputs": ["/stem/norm"], "attrs": {"mode": "relu"}})";
    std::string last = "/stem/act";
    for (int k = 0; k < layers; ++k) {
        nodes += fmt::format(R"(,
        {{"id": "{0}attn/relu", "op": "activation", "inputs": ["{1}"], "attrs": {{"mode": "relu"}}}},
        {{"id": "{0}attn/map", "op": "softmax", "inputs": ["{0}attn/relu"]}},
        {{"id": "{0}attn/mix", "op": "eltwise", "inputs": ["{0}attn/map", "{0}attn/relu"], "attrs": {{"mode": "prod"}}}},
        {{"id": "bias{2}", "op": "constant", "attrs": {{"dtype": "float32", "shape": [8], "fill": "ones"}}}},
        {{"id": "{0}mlp/up", "op": "eltwise", "inputs": ["{0}attn/mix", "bias{2}"], "attrs": {{"mode": "sum"}}}},
        {{"id": "{0}mlp/act", "op": "activation", "inputs": ["{0}mlp/up"], "attrs": {{"mode": "tanh"}}}},
        {{"id": "{0}add", "op": "eltwise", "inputs": ["{0}mlp/act", "{1}"], "attrs": {{"mode": "sum"}}}})",
                             fmt::format("/layer.{}/", k), last, k);
        last = fmt::format("/layer.{}/add", k);
    }
    return nodes + fmt::format(R"(, {{"id": "y", "op": "output", "inputs": ["{}"]}})", last);
}

const char* const repeatedBlockFile = R"({"shapewire": 1,
    "blocks": {"twice": {"nodes": [
        {"id": "in", "op": "input"},
        {"id": "sum", "op": "eltwise", "inputs": ["in", "in"], "attrs": {"mode": "sum"}},
        {"id": "out", "op": "output", "inputs": ["sum"]}]}},
    "nodes": [
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 2]}},
        {"id": "stage", "op": "block", "inputs": ["x"], "attrs": {"name": "twice", "repeat": 3}},
        {"id": "y", "op": "output", "inputs": ["stage"]}]})";

std::filesystem::path sourcePath(const std::filesystem::path& relative) {
    return SHAPEWIRE_SOURCE_DIR / relative;
}

Node randomNode(std::mt19937& random, const std::string& id, const std::vector<std::string>& sources) {
    Dice dice(random);
    if (sources.empty() || dice.oneIn(12)) return {id, dice.oneIn(3) ? "constant" : "input", {}, randomSource(dice)};
    const Wire first{dice.pick(sources)};
    const Wire second{dice.pick(sources)};
    switch (dice.between(0, 13)) {
        case 0: return {id, "bias_add", {first, second}, {{"axis", dice.between(-2, 3)}}};
        case 1: return {id, "space_to_batch", {first}, {{"block", dice.list(2, 1, 3)}, {"padding", dice.pairs(2, 2)}}};
        case 2: return {id, "batch_to_space", {first}, {{"block", dice.list(2, 1, 2)}, {"crops", dice.pairs(2, 1)}}};
        case 3: return {id, "cast", {first}, {{"dtype", toString(allDTypes[dice.between(0, 6)])}}};
        case 4:
            return {
                id, "quantize", {first}, {{"dtype", dice.word({"int8", "uint8"})}, {"scale", 0.3}, {"zero_point", 9}}};
        case 5: return {id, "dequantize", {first}};
        case 6:
        case 7: return {id, "pool", {first}, randomPool(dice)};
        default: return {id, "eltwise", {first, second}, randomEltwise(dice)};
    }
}

Graph randomGraph(std::mt19937& random, int nodeCount) {
    Graph graph;
    Inference inference(graph);
    std::vector<std::string> ids;
    std::set<std::string> loose;
    while (graph.nodeCount() < nodeCount) {
        const Node node = randomNode(random, fmt::format("n{}", graph.nodeCount()), ids);
        const bool readsLoose =
            std::ranges::any_of(node.inputs, [&](const Wire& wire) { return loose.contains(wire.node); });
        const bool onlyPicks = node.attrs.find("block") || (node.op == "pool" && node.attrs["mode"] == "max");
        if (readsLoose && !onlyPicks) continue;
        const Applied applied = graph.apply(Patch().put(node));
        inference.update(graph, applied.changes);
        const auto& outputs = inference.outputs(graph.slotOf(node.id));
        if (outputs.empty() || elementCount(outputs[0].shape).number() > 20000) {
            inference.update(graph, graph.apply(applied.inverse).changes);
            continue;
        }
        ids.push_back(node.id);
        if (readsLoose || roundsLoosely(node, outputs[0])) loose.insert(node.id);
    }
    return graph;
}

}  // namespace sw::test
