#include "app/pictures/folding.h"

#include <algorithm>

#include "core/ops/operator.h"

namespace sw {

bool canFold(const Graph& graph, Slot slot) {
    const Node* node = graph.node(slot);
    if (!node || roleOf(*node) != Role::Constant || !node->inputs.empty()) return false;
    const std::vector<Slot>& readers = graph.consumers(slot);
    return readers.size() > 1 || (readers.size() == 1 && roleOf(*graph.node(readers.front())) != Role::Output);
}

bool isFolded(const Graph& graph, Slot slot) {
    return canFold(graph, slot) && !graph.position(slot);
}

std::vector<Slot> withFolded(const Graph& graph, std::vector<Slot> nodes) {
    for (size_t k = 0, given = nodes.size(); k < given; ++k)
        for (const Source& source : graph.sources(nodes[k]))
            if (isFolded(graph, source.slot)) nodes.push_back(source.slot);
    std::ranges::sort(nodes, {}, [&](Slot slot) { return std::pair(graph.orderOf(slot), slot); });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
}

std::vector<Slot> withoutFolded(const Graph& graph, std::vector<Slot> nodes) {
    std::erase_if(nodes, [&](Slot slot) { return isFolded(graph, slot); });
    return nodes;
}

}  // namespace sw
