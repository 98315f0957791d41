#include "compute/session/placeholders.h"

#include "core/graph/topology.h"
#include "core/ops/checked_node.h"

namespace sw {

std::vector<Wire> everyValueOf(const Graph& graph) {
    std::vector<Wire> values;
    const Scope scope = Scope::of(graph);
    for (Slot slot : topologyOf(graph).order) {
        const int ports = CheckedNode(*graph.node(slot), scope).outputCount;
        for (int port = 0; port < ports; ++port) values.push_back({graph.idOf(slot), port});
    }
    return values;
}

std::string nameOf(const Wire& wire) {
    return wire.port == 0 ? wire.node : wire.node + ":" + std::to_string(wire.port);
}

Node placeholderFor(std::string id, const Tensor& tensor) {
    Node node{std::move(id), "input", {}, {{"dtype", toString(tensor.dtype())}, {"shape", tensor.dims()}}};
    if (const auto& quantization = tensor.quantization()) {
        node.attrs.set("scale", quantization->scale);
        node.attrs.set("zero_point", quantization->zeroPoint);
    }
    return node;
}

}  // namespace sw
