#include "core/outline/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include <ranges>
#include "core/outline/grouping.h"

namespace sw {

namespace {

/// "layer.4.attn" for "layer/4/attn", "layer.4/attn" and "layer (2)/4/attn" alike.
std::string withoutRuns(std::string_view path) {
    std::string plain;
    for (const auto part : std::views::split(path, '/')) {
        const std::string_view name(part.begin(), part.end());
        if (name.find("–") == std::string_view::npos || part.end() == path.end())
            plain.append(name.substr(0, name.rfind(" ("))).push_back('.');
    }
    return plain;
}

}  // namespace

Outline::Outline(const Graph& graph, const Inference& inference) : groupOf_(graph.slotCount(), wholeGraph) {
    Grouping grouping = groupNodes(graph, inference);
    groups_ = std::move(grouping.groups);
    if (size() > 1) names_ = std::move(grouping.names);
    for (GroupId group = 0; group < size(); ++group)
        for (const Slot slot : groups_[group].nodes) groupOf_[slot] = group;
    for (const Slot slot : inference.topology().order) {
        const Value& path = graph.node(slot)->extras[groupKey];
        if (const GroupId chosen = path.isText() ? find(path.text()) : noGroup; chosen != noGroup) assign(slot, chosen);
    }
}

GroupId Outline::find(std::string_view path) const {
    auto found = std::ranges::find(groups_, path, &Group::path);
    // An edit may have split or joined a run of like groups since the path was saved.
    if (found == groups_.end())
        found =
            std::ranges::find(groups_, withoutRuns(path), [](const Group& group) { return withoutRuns(group.path); });
    return found == groups_.end() ? noGroup : static_cast<GroupId>(found - groups_.begin());
}

bool Outline::holds(GroupId outer, GroupId inner) const {
    while (inner > outer) inner = groups_[inner].parent;
    return inner == outer;
}

std::vector<Slot> Outline::nodesWithin(const Graph& graph, GroupId group) const {
    if (group == wholeGraph) return graph.nodeSlots();
    std::vector<Slot> nodes;
    // Those within a group follow it.
    for (GroupId each = group; each < size() && holds(group, each); ++each)
        std::ranges::copy_if(groups_[each].nodes, std::back_inserter(nodes),
                             [&](Slot slot) { return graph.node(slot); });
    return nodes;
}

const std::string& Outline::nameOf(const Graph& graph, Slot slot) const {
    return slot < std::ssize(names_) && !names_[slot].empty() ? names_[slot] : graph.idOf(slot);
}

std::string Outline::titleOf(GroupId group) const {
    const Group& own = groups_[group];
    const bool isNumber =
        own.parent > wholeGraph && !own.name.empty() && std::isdigit(static_cast<unsigned char>(own.name[0])) != 0;
    GroupId named = own.parent;
    // A run that has only numbers for its name adds nothing to those of its members.
    if (isNumber && groups_[named].name.find("–") != std::string::npos) named = groups_[named].parent;
    const std::string name = isNumber && named != wholeGraph ? groups_[named].name + "." + own.name : own.name;
    return own.isRun ? fmt::format("{} ×{}", name, own.children.size()) : name;
}

void Outline::assign(Slot slot, GroupId group) {
    if (size() == 1) return;
    if (slot >= std::ssize(groupOf_)) groupOf_.resize(slot + 1, wholeGraph);
    std::erase(groups_[groupOf_[slot]].nodes, slot);
    groups_[groupOf_[slot] = group].nodes.push_back(slot);
}

}  // namespace sw
