#include "core/infer/infer_node.h"

#include <fmt/core.h>

#include "core/ops/spelling.h"

namespace sw {

const Fact* factOf(const std::vector<InferredNode>& nodes, Source source) {
    if (source.slot == noSlot || source.slot >= std::ssize(nodes)) return nullptr;
    const std::vector<Fact>& outputs = nodes[source.slot].findings.outputs;
    return source.port < std::ssize(outputs) ? &outputs[source.port] : nullptr;
}

NodeInputs inputsOf(const Graph& graph, const std::vector<InferredNode>& nodes, Slot slot, bool onCycle) {
    const std::vector<Source>& sources = graph.sources(slot);
    std::vector<const Fact*> inputs(sources.size());
    std::vector<Problem> problems = nodes[slot].checked.problems;
    bool inputsKnown = true;
    for (int port = 0; port < std::ssize(sources); ++port) {
        const Source source = sources[port];
        if (source.slot == noSlot) continue;
        inputs[port] = factOf(nodes, source);
        if (inputs[port]) continue;
        inputsKnown = false;
        const CheckedNode& producer = nodes[source.slot].checked;
        const std::string id = quote(graph.idOf(source.slot));
        if (!graph.node(source.slot)) {
            problems.push_back({Code::MissingInput, fmt::format("reads {}, but there is no such node", id), {port}});
        } else if (producer.op && source.port >= producer.outputCount &&
                   (!usesBlocks(producer.op->role) || !producer.bodies.empty())) {
            problems.push_back({Code::MissingInput,
                                fmt::format("reads port {} of {}, which has {}, counted from 0", source.port, id,
                                            counted(producer.outputCount, "output")),
                                {port}});
        }
    }
    if (onCycle) problems.push_back({Code::Cycle, "depends on its own result: its wires form a cycle"});
    return {std::move(inputs), inputsKnown, std::move(problems)};
}

Findings inferNode(const CheckedNode& node, NodeInputs inputs) {
    if (inputs.areKnown && !hasErrors(inputs.problems)) return applyRule(node, inputs.facts);
    return {{}, std::move(inputs.problems)};
}

}  // namespace sw
