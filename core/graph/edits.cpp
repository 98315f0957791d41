#include "core/graph/edits.h"

#include <set>

namespace sw {
namespace {

void dropLooseEnds(Node& node) {
    while (!node.inputs.empty() && !node.inputs.back().isWired()) node.inputs.pop_back();
}

}  // namespace

std::string freshId(const Graph& graph, const std::string& wanted) {
    const auto isTaken = [&](const std::string& id) {
        const Slot slot = graph.slotOf(id);
        return slot != noSlot && (graph.node(slot) || !graph.consumers(slot).empty());
    };
    std::string id = wanted;
    for (int number = 2; isTaken(id); ++number) id = wanted + "_" + std::to_string(number);
    return id;
}

Patch setAttribute(const Graph& graph, const std::string& id, std::string_view name, const Value& value) {
    Node node = *graph.find(id);
    if (value.isNull()) {
        node.attrs.erase(name);
    } else {
        node.attrs.set(name, value);
    }
    return Patch().put(std::move(node));
}

Patch setInput(const Graph& graph, const std::string& id, int port, const Wire& wire) {
    Node node = *graph.find(id);
    if (port >= std::ssize(node.inputs)) node.inputs.resize(port + 1);
    node.inputs[port] = wire;
    dropLooseEnds(node);
    return Patch().put(std::move(node));
}

Patch removeNodes(const Graph& graph, const std::vector<std::string>& ids) {
    const std::set<std::string> doomed(ids.begin(), ids.end());
    std::set<Slot> readers;
    Patch patch;
    for (const std::string& id : doomed) {
        const auto& consumers = graph.consumers(graph.slotOf(id));
        readers.insert(consumers.begin(), consumers.end());
        patch.remove(id).place(id, std::nullopt);
    }
    for (Slot reader : readers) {
        if (doomed.contains(graph.idOf(reader))) continue;
        Node node = *graph.node(reader);
        for (Wire& wire : node.inputs) {
            if (doomed.contains(wire.node)) wire = {};
        }
        dropLooseEnds(node);
        patch.put(std::move(node));
    }
    return patch;
}

Patch patchBetween(const Graph& before, const Graph& after) {
    Patch patch;
    for (const NodePtr& node : before.nodes())
        if (!after.find(node->id)) patch.remove(node->id).place(node->id, std::nullopt);
    for (const NodePtr& node : after.nodes()) {
        const Slot now = after.slotOf(node->id);
        const Slot then = before.slotOf(node->id);
        if (before.node(then) != node.get() || before.orderOf(then) != after.orderOf(now))
            patch.edits.emplace_back(Patch::SetNode{node->id, node, after.orderOf(now)});
        if (after.position(now) && (then == noSlot || before.position(then) != after.position(now)))
            patch.place(node->id, after.position(now));
    }
    for (const auto& block : before.blocks())
        if (!after.blocks().contains(block.first)) patch.edits.emplace_back(Patch::SetBlock{block.first, nullptr});
    for (const auto& [name, block] : after.blocks())
        if (!before.blocks().contains(name) || before.blocks().at(name) != block)
            patch.edits.emplace_back(Patch::SetBlock{name, block});
    if (before.extras() != after.extras()) patch.edits.emplace_back(Patch::SetExtras{after.extras()});
    if (before.params() != after.params()) patch.edits.emplace_back(Patch::SetParams{after.params()});
    if (before.weights() != after.weights()) patch.edits.emplace_back(Patch::SetWeights{after.weights()});
    return patch;
}

Patch dropTrainedWeights(const Graph& model) {
    Fields extras = model.extras();
    extras.erase(weightsKey);
    return {{Patch::SetWeights{}, Patch::SetExtras{std::move(extras)}}};
}

Patch withinBlock(const Graph& model, const std::string& name, const Patch& patch) {
    if (patch.empty()) return {};
    Graph block = *model.blocks().at(name);
    block.apply(patch);
    return Patch().define(name, std::move(block));
}

Patch inEveryGraph(const Graph& model, const std::function<Patch(const Graph&, const std::string& block)>& edit) {
    Patch patch = edit(model, "");
    for (const auto& [name, block] : model.blocks()) patch.append(withinBlock(model, name, edit(*block, name)));
    return patch;
}

Patch renameNode(const Graph& graph, const std::string& id, const std::string& newId) {
    const Slot slot = graph.slotOf(id);
    std::set<Slot> affected(graph.consumers(slot).begin(), graph.consumers(slot).end());
    affected.insert(slot);
    Patch patch;
    patch.remove(id).place(id, std::nullopt).place(newId, graph.position(slot));
    for (Slot each : affected) {
        auto node = std::make_shared<Node>(*graph.node(each));
        if (each == slot) node->id = newId;
        for (Wire& wire : node->inputs) {
            if (wire.node == id) wire.node = newId;
        }
        patch.edits.emplace_back(Patch::SetNode{node->id, node, graph.orderOf(each)});
    }
    return patch;
}

}  // namespace sw
