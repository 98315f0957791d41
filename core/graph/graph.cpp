#include "core/graph/graph.h"

#include <algorithm>
#include <utility>

namespace sw {

Graph::Graph(const std::vector<NodePtr>& nodes) {
    entries_.reserve(nodes.size());
    slotById_.reserve(nodes.size());
    Changes ignored;
    for (const NodePtr& node : nodes) assign(Patch::SetNode{node->id, node}, ignored);
}

Graph::Graph(const Snapshot& snapshot) : Graph(snapshot.nodes) {
    params_ = snapshot.params;
    blocks_ = snapshot.blocks;
    weights_ = snapshot.weights;
}

Applied Graph::apply(const Patch& patch) {
    Applied applied;
    for (const Patch::Edit& edit : patch.edits) {
        applied.inverse.edits.push_back(std::visit([&](const auto& e) { return assign(e, applied.changes); }, edit));
    }
    std::ranges::reverse(applied.inverse.edits);
    for (auto* touched : {&applied.changes.nodes, &applied.changes.moved}) {
        std::ranges::sort(*touched);
        touched->erase(std::unique(touched->begin(), touched->end()), touched->end());
    }
    return applied;
}

Slot Graph::slotOf(const std::string& id) const {
    const auto found = slotById_.find(id);
    return found == slotById_.end() ? noSlot : found->second;
}

std::vector<Slot> Graph::nodeSlots() const {
    std::vector<Slot> present;
    present.reserve(nodeCount_);
    for (Slot slot = 0; slot < slotCount(); ++slot) {
        if (entries_[slot].node) present.push_back(slot);
    }
    const auto order = [&](Slot slot) { return entries_[slot].order; };
    if (!std::ranges::is_sorted(present, {}, order)) std::ranges::stable_sort(present, {}, order);
    return present;
}

std::vector<NodePtr> Graph::nodes() const {
    std::vector<NodePtr> result;
    result.reserve(nodeCount_);
    for (Slot slot : nodeSlots()) result.push_back(entries_[slot].node);
    return result;
}

Slot Graph::intern(const std::string& id) {
    const auto [found, isNew] = slotById_.try_emplace(id, slotCount());
    if (isNew) entries_.push_back({.id = id});
    return found->second;
}

Patch::Edit Graph::assign(const Patch::SetNode& edit, Changes& changes) {
    const Slot slot = intern(edit.id);
    const NodePtr old = std::exchange(entries_[slot].node, edit.node);
    Patch::SetNode inverse{edit.id, old, entries_[slot].order};
    if (edit.order || !old) entries_[slot].order = edit.order.value_or(nextOrder_);
    nextOrder_ = std::max(nextOrder_, entries_[slot].order + 1);
    nodeCount_ += (edit.node ? 1 : 0) - (old ? 1 : 0);
    changes.nodes.push_back(slot);
    if (!old || !edit.node || old->inputs != edit.node->inputs) {
        rewire(slot, edit.node ? edit.node->inputs : std::vector<Wire>{});
        changes.rewired = true;
    }
    return inverse;
}

Patch::Edit Graph::assign(const Patch::SetPosition& edit, Changes& changes) {
    const Slot slot = intern(edit.id);
    changes.moved.push_back(slot);
    return Patch::SetPosition{edit.id, std::exchange(entries_[slot].position, edit.position)};
}

Patch::Edit Graph::assign(const Patch::SetExtras& edit, Changes& changes) {
    changes.extras = true;
    return Patch::SetExtras{std::exchange(extras_, edit.extras)};
}

Patch::Edit Graph::assign(const Patch::SetParams& edit, Changes& changes) {
    changes.params = true;
    return Patch::SetParams{std::exchange(params_, edit.params)};
}

Patch::Edit Graph::assign(const Patch::SetBlock& edit, Changes& changes) {
    changes.blocks = true;
    Patch::SetBlock inverse{edit.name, std::exchange(blocks_[edit.name], edit.block)};
    if (!edit.block) blocks_.erase(edit.name);
    return inverse;
}

Patch::Edit Graph::assign(const Patch::SetWeights& edit, Changes& changes) {
    changes.weights = true;
    return Patch::SetWeights{std::exchange(weights_, edit.weights)};
}

void Graph::rewire(Slot slot, const std::vector<Wire>& wires) {
    std::vector<Source> resolved;
    resolved.reserve(wires.size());
    for (const Wire& wire : wires) resolved.push_back({wire.isWired() ? intern(wire.node) : noSlot, wire.port});
    const std::vector<Source> old = std::exchange(entries_[slot].sources, resolved);
    // Finding a reader among very many takes long, so a wire that stays is left alone.
    for (size_t port = 0; port < std::max(old.size(), resolved.size()); ++port) {
        const Slot before = port < old.size() ? old[port].slot : noSlot;
        const Slot after = port < resolved.size() ? resolved[port].slot : noSlot;
        if (before == after) continue;
        if (after != noSlot) entries_[after].consumers.push_back(slot);
        if (before == noSlot) continue;
        auto& readers = entries_[before].consumers;
        *std::find(readers.rbegin(), readers.rend(), slot) = readers.back();
        readers.pop_back();
    }
}

}  // namespace sw
