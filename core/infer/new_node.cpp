#include "core/infer/new_node.h"

#include "core/graph/edits.h"

namespace sw {

const Fact* nearestFact(const Graph& graph, const Inference& inference, const Wire& wire) {
    Source source{graph.slotOf(wire.node), wire.port};
    while (graph.node(source.slot) && !inference.fact(source) && !inference.topology().onCycle[source.slot] &&
           !graph.sources(source.slot).empty())
        source = graph.sources(source.slot)[0];
    return inference.fact(source);
}

std::vector<Node> newNode(const Graph& graph, const Inference& inference, const Operator& op, const Wire& source,
                          std::string_view mode) {
    const bool reads = source.isWired() && !op.inputs.ports.empty();
    const Fact* fact = reads ? nearestFact(graph, inference, source) : nullptr;
    Starter starter = op.start ? op.start(fact) : Starter{};

    if (!mode.empty()) starter.attrs.set("mode", mode);
    if (op.startMode) op.startMode(starter, fact);

    std::vector<Node> nodes{
        {.id = freshId(graph, std::string(op.name)), .op = std::string(op.name), .attrs = std::move(starter.attrs)}};
    if (reads || !starter.constants.empty()) nodes[0].inputs.assign(starter.sharedInputs, source);
    for (size_t port = 1; Fields & attrs : starter.constants) {
        const std::string id = freshId(graph, op.inputs.ports[port++].name);
        if (attrs["fill"] == "noise") attrs.set("seed", graph.nodeCount() + port);  // Layers should not be twins.
        nodes[0].inputs.push_back({id});
        nodes.push_back({.id = id, .op = "constant", .attrs = std::move(attrs)});
    }
    return nodes;
}

}  // namespace sw
