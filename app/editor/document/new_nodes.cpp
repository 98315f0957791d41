#include "app/editor/document/new_nodes.h"

#include <QRegularExpression>
#include <numeric>

#include "app/editor/document/params.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/graph/edits.h"
#include "core/infer/new_node.h"
#include "core/infer/place.h"
#include "core/ops/block_library.h"
#include "core/ops/common.h"
#include "core/ops/layer.h"

namespace sw::editor {
namespace {

/// A graph that a node is to be added to.
struct Site {
    const Graph& graph;
    const Inference& inference;
    const Graph& model;
    Wire source;

    const Fact* fact() const {
        return source.isWired() ? inference.fact({graph.slotOf(source.node), source.port}) : nullptr;
    }
};

/// The number of the source's channels, as the layer that set it has it written, so that it follows any param.
Value channelsOf(const Site& site) {
    const int64_t channels = ops::sizeOr(site.fact(), ops::looksChannelsFirst(site.fact()) ? 1 : -1, 0);
    for (const Node* node = site.graph.find(site.source.node);
         node && !site.inference.topology().onCycle[site.graph.slotOf(node->id)];
         node = node->inputs.empty() ? nullptr : site.graph.find(node->inputs[0].node)) {
        const CheckedNode& checked = site.inference.checked(site.graph.slotOf(node->id));
        const char* attribute = checked.is(Role::Block) ? "params" : node->attrs.find("filters") ? "filters" : "units";
        if (!checked.isSound() || !node->attrs.find(attribute)) continue;
        const auto entryOf = [](const Value& value) { return value.isFields() ? value.fields()["channels"] : value; };
        if (const Value value = entryOf(checked.attrs[attribute]); value.isNumber())
            return value == channels ? entryOf(node->attrs[attribute]) : channels;
    }
    return channels;
}

Graph withChannelsFirstIn(Graph block) {
    for (const NodePtr& original : block.nodes()) {
        Node node = *original;
        const CheckedNode checked(node, {.params = block.params()});
        if (checked.op->name != "input" && checked.attrs.isInSchema("layout") &&
            applies(*checked.op, checked.attrs, "layout"))
            node.attrs.set("layout", "NCHW");
        if (node.attrs["axes"] == Dims{1, 2}) node.attrs.set("axes", Dims{2, 3});
        if (node.op == "shape_of" && node.attrs["start"] == 1) node.attrs = {{"start", 2}, {"end", 4}};
        if (node.op == "concat" && node.attrs["axis"] == -1) node.attrs.set("axis", 1);
        block.apply(Patch().put(std::move(node)));
    }
    return block;
}

Blocks fittedBlocks(const Site& site, const ReadyBlock& ready) {
    Blocks blocks = ready.graph->blocks();
    for (auto& [name, block] : blocks) {
        if (site.model.blocks().contains(name) && site.model.blocks().at(name) == block) continue;
        Graph fitted = ready.isBuiltIn && ops::looksChannelsFirst(nearestFact(site.graph, site.inference, site.source))
                           ? withChannelsFirstIn(*block)
                           : *block;
        for (const NodePtr& node : site.model.weights() ? fitted.nodes() : std::vector<NodePtr>())
            if (ownsWeights(*node)) fitted.apply(setAttribute(fitted, node->id, "allow_untrained", true));
        block = std::make_shared<const Graph>(std::move(fitted));
    }
    return blocks;
}

NewNodes useOfBlock(const Site& site, const ReadyBlock& ready) {
    const Blocks fitted = fittedBlocks(site, ready);
    Blocks blocks = site.model.blocks();
    NewNodes made;
    for (const NodePtr& original : ready.graph->nodes()) {
        if (roleOf(*original) == Role::Input) continue;
        Node node = *original;
        node.id = freshId(site.graph, node.id);
        for (Wire& wire : node.inputs) {
            const Node* source = ready.graph->find(wire.node);
            wire = !source                          ? Wire()
                   : roleOf(*source) == Role::Input ? site.source
                                                    : Wire{freshId(site.graph, wire.node)};
        }
        bringBlocks(node, fitted, blocks);
        made.nodes.insert(usesBlocks(roleOf(node)) ? made.nodes.begin() : made.nodes.end(), std::move(node));
    }
    made.definitions = defineBlocks(site.model, blocks);
    Node& use = made.nodes.front();
    const auto own = use.attrs["name"].isText() ? blocks.find(use.attrs["name"].text()) : blocks.end();
    if (!ready.isBuiltIn || own == blocks.end() || !own->second->params().find("channels") || channelsOf(site) == 0)
        return made;
    Fields params{{"channels", channelsOf(site)}};
    if (const Value& heads = own->second->params()["heads"]; heads.isInteger())
        params.set("heads", std::gcd(heads.integer(), ops::sizeOr(site.fact(), -1, 1)));
    use.attrs.set("params", params);
    return made;
}

/// Where a skip connection that ends here most likely begins: as far back as the shape holds, but not past the last
/// join, and after the normalization and activation that belong to a layer. Not wired if it would skip no layer.
Wire startOfSkip(const Site& site) {
    std::vector<Source> chain;
    for (Source at{site.graph.slotOf(site.source.node), site.source.port}; site.inference.fact(at);) {
        if (site.inference.fact(at)->shape != site.fact()->shape ||
            site.inference.fact(at)->dtype != site.fact()->dtype)
            break;
        chain.push_back(at);
        const CheckedNode& checked = site.inference.checked(at.slot);
        const bool joins = checked.op->name == "eltwise" || checked.op->name == "concat" || !checked.bodies.empty();
        if ((joins && chain.size() > 1) || site.graph.sources(at.slot).empty()) break;
        at = site.graph.sources(at.slot)[0];
    }
    const auto completesLayer = [&](Source value) {
        const CheckedNode& checked = site.inference.checked(value.slot);
        return checked.op->name == "activation" ||
               (checked.op->name == "normalize" && checked.attrs.is("mode", "batch"));
    };
    while (chain.size() > 1 && completesLayer(chain[chain.size() - 2])) chain.pop_back();
    const auto holdsWeights = [&](Source value) {
        return trainingOf(site.inference, value.slot) != Training::NoWeights;
    };
    if (chain.empty() || std::none_of(chain.begin(), chain.end() - 1, holdsWeights)) return {};
    return {site.graph.idOf(chain.back().slot), chain.back().port};
}

/// A port that must be wired gets a number that changes nothing, or where no number will do, the first input again.
/// A sum after some layers closes a skip connection around them.
void fillOpenPorts(const Site& site, std::vector<Node>& nodes, const Scope& scope) {
    const InputList inputs = CheckedNode(nodes[0], scope).inputs;
    const std::string mode = nodes[0].attrs["mode"].isText() ? nodes[0].attrs["mode"].text() : "";
    for (size_t port = 1; port < inputs.ports.size() && site.fact(); ++port) {
        if (inputs.ports[port].optional || port < nodes[0].inputs.size()) continue;
        nodes[0].inputs.resize(port + 1);
        nodes[0].inputs[port] = nodes[0].op == "concat" ? site.source : mode == "sum" ? startOfSkip(site) : Wire();
        if (nodes[0].inputs[port].isWired()) continue;
        const DType dtype = nodes[0].op == "select" ? DType::Float32 : site.fact()->dtype;
        const bool isOne = mode == "prod" || mode == "div" || mode == "pow" || mode.ends_with("mod") ||
                           (nodes[0].op == "select" && port == 1);
        const Value number = mode == "prelu" ? Value(0.25) : dtype == DType::Bool ? Value(false) : Value(isOne ? 1 : 0);
        nodes[0].inputs[port] = {freshId(site.graph, inputs.ports[port].name)};
        nodes.push_back(
            {nodes[0].inputs[port].node, "constant", {}, ops::starterConstant(dtype, {}, Value::List(1, number))});
    }
}

NewNodes nodesAt(const Site& site, const OperatorChoice& choice) {
    if (choice.block.graph) return useOfBlock(site, choice.block);
    std::vector<Node> nodes = newNode(site.graph, site.inference, *choice.op, site.source, choice.mode);
    if (choice.adjust) choice.adjust(nodes[0].attrs);
    if (site.model.weights() && ownsWeights(nodes[0])) nodes[0].attrs.set("allow_untrained", true);
    if (!nodes[0].inputs.empty()) fillOpenPorts(site, nodes, site.inference.scope());
    return {std::move(nodes)};
}

void applyArgument(const Document& document, NewNodes& made, QString argument) {
    Node& node = made.nodes.front();
    const Operator& op = *findOperator(node.op);
    static const QRegularExpression window(R"((^| )\d+([x×]\d+)+$)");
    if (const auto match = window.match(argument); match.hasMatch() && node.attrs.find("filters")) {
        const AttributeSpec& spec = *std::ranges::find(op.attributes, "kernel", &AttributeSpec::name);
        node.attrs.set("kernel", parseValue(match.captured().trimmed(), spec));
        argument.truncate(match.capturedStart());
        if (argument.isEmpty()) return;
    }
    for (const std::string_view name :
         {"filters", "units", "repeat", "rate", "heads", "shape", "kernel", "groups", "values", "axis"}) {
        const auto spec = std::ranges::find(op.attributes, name, &AttributeSpec::name);
        const bool isMain = name == "repeat" || (node.attrs.find(name) &&
                                                 (name != "shape" || op.role != Role::Constant || ownsWeights(node)));
        if (spec == op.attributes.end() || !isMain) continue;
        Fields params = document.graph().params();
        Value value = withNewParams(parseValue(argument, *spec), node.attrs[name], *spec, params);
        if (name == "kernel" && listOf(value).size() == 1)
            value = Value::List(listOf(node.attrs[name]).size(), value.list()[0]);
        if (name == "kernel" && node.attrs.find("strides")) node.attrs.set("strides", value);
        if (name == "values") node.attrs.set("shape", Dims{std::ssize(listOf(value))});
        node.attrs.set(name, value);
        if (params != document.graph().params()) made.definitions.edits.emplace_back(Patch::SetParams{params});
        return;
    }
}

Node sampleInput(const char* id, const char* dtype, const Dims& shape) {
    const bool isPicture = shape.size() == 4;
    return {id, "input", {}, {{"dtype", dtype}, {"shape", shape}, {"fill", isPicture ? "test_card" : "noise"}}};
}

/// Whether the layer takes the last axis for its features, where the channels are known to be another.
bool missesChannels(const OperatorChoice& choice, const Fact& fact) {
    const std::string_view op = choice.op->name;
    const bool readsLastAxis = op == "dense" || op == "attention" || op == "lstm" || op == "gru" || op == "rnn" ||
                               (op == "normalize" && (choice.mode == "layer" || choice.mode == "rms")) ||
                               (choice.block.isBuiltIn && choice.name == "transformer_layer");
    const std::optional<int> channels = fact.roles.find(AxisRole::Channels);
    return readsLastAxis && channels == 1 && fact.rank() > 2;
}

/// The likeliest first.
std::vector<Approach> approachesFrom(const Fact* source, const OperatorChoice& choice) {
    std::vector<Approach> all;
    const auto adapt = [&](std::vector<Node> nodes) { all.push_back({Approach::Adapted, std::move(nodes)}); };
    const auto cast = [](const char* dtype) { return Node{"cast", "cast", {}, {{"dtype", dtype}}}; };
    const bool looksUp = choice.op->name == "embedding";
    if (source && missesChannels(choice, *source)) {
        std::vector<int> order = allAxes(source->rank());
        std::rotate(order.begin() + 1, order.begin() + 2, order.end());
        adapt({choice.op->name == "dense" ? Node{"flatten", "flatten"}
                                          : Node{"channels_last", "transpose", {}, {{"order", order}}}});
    }
    if (source && !looksUp) {
        if (source->rank() > 3) {
            // The cells of a picture as the steps of a sequence.
            const bool isFirst = ops::looksChannelsFirst(source);
            const Node swap{"steps", "transpose", {}, {{"order", Dims{0, 2, 1}}}};
            std::vector<int> order = allAxes(source->rank());
            std::rotate(order.begin() + 1, order.end() - 1, order.end());
            const Node turn{"planes", "transpose", {}, {{"order", order}}};
            const Node cells{"cells", "reshape", {}, {{"shape", Dims{0, 0, -1}}}};
            // With the channels first, the reshape need not know their number.
            adapt(isFirst ? std::vector{cells, swap} : std::vector{turn, cells, swap});
            if (!isFirst) adapt({turn});
        }
        if (source->quantization) adapt({{"dequantize", "dequantize"}});
        for (const char* dtype : {"float32", "int32", "bool"}) adapt({cast(dtype)});
        if (source->rank() > 2) adapt({{"flatten", "flatten"}});
        adapt({{"quantize", "quantize", {}, findOperator("quantize")->start(source).attrs}});
    }
    Node quantized = sampleInput("bytes", "uint8", {1, 64, 64, 3});
    quantized.attrs.set("scale", 0.004);
    for (Node input : {Node{"image", "input", {}, findOperator("input")->start(nullptr).attrs},
                       sampleInput("tokens", "int64", {1, 16}), sampleInput("sequence", "float32", {1, 16, 32}),
                       sampleInput("signal", "float32", {1, 256, 1}), sampleInput("matrix", "float32", {8, 8}),
                       sampleInput("boxes", "float32", {1, 16, 4}), sampleInput("matrices", "float32", {1, 2, 3}),
                       sampleInput("mask", "bool", {8, 8}), sampleInput("planes", "float32", {1, 3, 32, 32}),
                       sampleInput("cells", "float32", {4, 8, 8, 4}), quantized})
        all.push_back({Approach::OwnInput, {std::move(input)}});
    return all;
}

/// Tried in a graph of its own, which costs the same however large the document is.
bool works(const Document& document, const OperatorChoice& choice, const Fact* source, const Approach& approach) {
    Graph trial;
    Wire last;
    if (approach.kind != Approach::OwnInput) {
        trial.apply(Patch().put({"source", "input"}));
        last = {"source"};
    }
    for (Node node : approach.nodes) {
        if (last.isWired()) node.inputs = {last};
        last = {node.id};
        trial.apply(Patch().put(std::move(node)));
    }
    // As a block, so that its input is the very fact.
    const auto infer = [&](const Block& block) {
        Scope scope = Scope::of(*block.graph);
        if (approach.kind != Approach::OwnInput) {
            scope.block = &block;
            scope.arguments = {*source};
        }
        return Inference(*block.graph, std::move(scope));
    };
    const Block before("", std::make_shared<const Graph>(trial));
    const Inference known = infer(before);
    if (known.errorCount() > 0) return false;
    const Graph model(Snapshot{.blocks = document.model().blocks()});
    const NewNodes made = nodesAt({trial, known, model, last}, choice);
    trial.apply(defineBlocks(trial, model.blocks()));
    trial.apply(made.definitions);
    for (const Node& node : made.nodes) trial.apply(Patch().put(node));
    return infer(Block("", std::make_shared<const Graph>(std::move(trial)))).errorCount() == 0;
}

}  // namespace

NewNodes nodesFor(const Document& document, const OperatorChoice& choice, const Wire& source) {
    NewNodes made = nodesAt({document.graph(), document.inference(), document.model(), source}, choice);
    if (!choice.argument.isEmpty()) applyArgument(document, made, choice.argument);
    return made;
}

QString Approach::explanation() const {
    QStringList names;
    for (const Node& node : nodes) names << toQString(node.op);
    return kind == Direct         ? ""
           : kind == OwnInput     ? "It comes with an input of its own."
           : kind == ChangedInput ? "It makes the input hold int64 tokens."
                                  : "It comes after " + names.join(", ") + ", which make it fit.";
}

bool fitsAsItIs(const Document& document, const OperatorChoice& choice, const Wire& source) {
    const Fact* fact = Site{document.graph(), document.inference(), document.model(), source}.fact();
    return choice.reads() && (!fact || works(document, choice, fact, {}));
}

Approach approachFor(const Document& document, const OperatorChoice& choice, const Wire& source) {
    const Fact* fact = Site{document.graph(), document.inference(), document.model(), source}.fact();
    if (!choice.reads() || (!fact && document.graph().nodeCount() > 0)) return {};
    if (fact && !missesChannels(choice, *fact) && works(document, choice, fact, {})) return {};
    const Node* input = document.graph().find(source.node);
    if (choice.op->name == "embedding" && fact && fact->rank() < 3 && roleOf(*input) == Role::Input &&
        !document.block() && document.graph().consumers(document.graph().slotOf(input->id)).empty() &&
        !input->attrs.find("file")) {
        Node tokens = *input;
        tokens.attrs = merged(pick(input->attrs, {"shape"}), {{"dtype", "int64"}, {"fill", "noise"}});
        return {Approach::ChangedInput, {std::move(tokens)}};
    }
    std::vector<Approach> candidates = approachesFrom(fact, choice);
    if (fact && choice.op->name == "sequence")
        candidates = {{Approach::Adapted, {{"sequence", "sequence", {}, {{"mode", "make"}}}}}};
    const auto found =
        std::ranges::find_if(candidates, [&](const Approach& each) { return works(document, choice, fact, each); });
    return found == candidates.end() ? Approach() : *found;
}

}  // namespace sw::editor
