#include "core/outline/projection.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/outline/structure.h"

namespace sw {
namespace {

std::string standInId(const Group& group) {
    return std::string(standInPrefix) + group.path;
}

int indexIn(std::vector<Source>& values, Source value) {
    const auto found = std::ranges::find(values, value);
    if (found != values.end()) return static_cast<int>(found - values.begin());
    values.push_back(value);
    return static_cast<int>(values.size()) - 1;
}

}  // namespace

Projection::Projection(Graph& graph, const Inference& inference, const Outline& outline, View view)
    : graph_(&graph),
      inference_(&inference),
      outline_(&outline),
      view_(std::move(view)),
      covers_(outline.size(), noGroup) {
    covers_[view_.group] = wholeGraph;
    for (GroupId group = view_.group + 1; group < outline.size(); ++group) {
        const GroupId above = covers_[outline[group].parent];
        covers_[group] = above == wholeGraph && !view_.open.contains(group) ? group : above;
    }
    if (!isFlat()) addStandIns(graph);
}

bool Projection::outlasts(const Changes& changes) const {
    return isFlat() || (!changes.altersValues() && !changes.extras &&
                        std::ranges::none_of(changes.moved, [&](Slot slot) { return canFold(slot); }));
}

GroupId Projection::groupAround(Slot box) const {
    const StandIn* own = standIn(box);
    return !own ? outline_->groupOf(box) : own->group == noGroup ? noGroup : (*outline_)[own->group].parent;
}

void Projection::addStandIns(Graph& graph) {
    std::vector<int> ranks(graph.slotCount());
    for (int rank = 0; const Slot slot : inference_->topology().order) {
        ranks[slot] = rank++;
        if (coverOf(slot) > wholeGraph && !isFolded(slot))
            standIns_[graph.intern(standInId((*outline_)[coverOf(slot)]))].group = coverOf(slot);
    }
    for (const Slot reader : inference_->topology().order) {
        if (isFolded(reader)) continue;
        // A copy, since stand-ins add slots.
        for (const Source source : std::vector(graph.sources(reader)))
            if (const Source value = upstreamOf(source); graph.node(value.slot) && !isRow(value.slot))
                addWire(graph, value, reader);
    }
    for (auto& [slot, box] : standIns_) {
        if (box.kind != StandIn::Kind::Group) continue;
        // A group at the end of a graph that has no output yet still has a value to show.
        if (box.outputs.empty()) {
            std::vector<Slot> nodes = nodesOf(slot);
            std::erase_if(nodes, [&](Slot node) { return isFolded(node); });
            box.outputs = {{std::ranges::max(nodes, {}, [&](Slot node) { return ranks[node]; })}};
        }
        std::ranges::stable_sort(box.outputs, std::greater(), [&](Source value) { return ranks[value.slot]; });
    }
    for (const Slot box : boxes())
        for (const Source value : inputsOf(box))
            if (const Slot from = originOf(value).slot; from != noSlot) readers_[from].push_back(box);
}

void Projection::addWire(Graph& graph, Source value, Slot reader) {
    const GroupId from = coverOf(value.slot);
    const GroupId to = coverOf(reader);
    if (from == to) return;
    if (from > wholeGraph) indexIn(standIns_.at(slotOf(from)).outputs, value);
    if (to > wholeGraph) indexIn(standIns_.at(slotOf(to)).inputs, value);
    if (from != noGroup && to != noGroup) return;
    const Slot slot = graph.intern(fmt::format("{} {} {}:{}", standInId((*outline_)[view_.group]),
                                               from == noGroup ? "←" : "→", graph.idOf(value.slot), value.port));
    if (from == noGroup) {
        standIns_[slot] = {StandIn::Kind::Entry, noGroup, {}, {value}};
        entries_[{value.slot, value.port}] = slot;
    } else {
        standIns_[slot] = {StandIn::Kind::Exit, noGroup, {value}, {}};
    }
}

bool Projection::canBeRow(Slot slot) const {
    const Node* node = graph_->node(slot);
    if (!node || view_.folds == View::Folds::Nothing || inference_->dependence(slot) == Dependence::Data) return false;
    const CheckedNode& checked = inference_->checked(slot);
    const bool serves = checked.is(Role::Constant)
                            ? node->inputs.empty()
                            : !checked.is(Role::Output) && !hasErrors(inference_->problems(slot)) &&
                                  (view_.folds == View::Folds::Computed || isDequantize(checked) ||
                                   inference_->dependence(slot) == Dependence::Sizes);
    const std::vector<Slot>& readers = graph_->consumers(slot);
    return serves &&
           (readers.size() > 1 || (readers.size() == 1 && !inference_->checked(readers.front()).is(Role::Output)));
}

bool Projection::canBeOnWire(Slot slot) const {
    if (!graph_->node(slot) || view_.folds == View::Folds::Nothing) return false;
    const auto isPlain = [&](Slot half) {
        const std::vector<Source>& sources = graph_->sources(half);
        return !sources.empty() && graph_->node(sources[0].slot) && !graph_->consumers(half).empty() &&
               inference_->dependence(half) == Dependence::Data && !hasErrors(inference_->problems(half)) &&
               std::all_of(sources.begin() + 1, sources.end(), [&](Source source) { return isRow(source.slot); });
    };
    const bool isSecond = isDequantize(inference_->checked(slot));
    if (!isSecond && !isQuantize(inference_->checked(slot))) return false;
    if (!isPlain(slot)) return false;
    const Slot first = isSecond ? graph_->sources(slot)[0].slot : slot;
    // Where either half has a position, both are shown.
    const auto isFoldable = [&](Slot half) { return isPlain(half) && (half == slot || !graph_->position(half)); };
    return isQuantize(inference_->checked(first)) && isFoldable(first) &&
           std::ranges::all_of(graph_->consumers(first), [&](Slot reader) {
               return isDequantize(inference_->checked(reader)) && isFoldable(reader);
           });
}

Source Projection::upstreamOf(Source value) const {
    while (value.slot != noSlot && !graph_->position(value.slot) && canBeOnWire(value.slot))
        value = graph_->sources(value.slot)[0];
    return value;
}

std::vector<Slot> Projection::withFolded(std::vector<Slot> nodes) const {
    std::set<Slot> seen(nodes.begin(), nodes.end());
    for (size_t k = 0; k < nodes.size(); ++k)
        for (const Source& source : graph_->sources(nodes[k]))
            if (isFolded(source.slot) && seen.insert(source.slot).second) nodes.push_back(source.slot);
    std::ranges::sort(nodes, {}, [&](Slot slot) { return std::pair(graph_->orderOf(slot), slot); });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
}

std::vector<Slot> Projection::withOwnFolded(std::vector<Slot> nodes) const {
    std::set<Slot> taken(nodes.begin(), nodes.end());
    const auto isTaken = [&](Slot slot) { return taken.contains(slot); };
    for (size_t k = 0; k < nodes.size(); ++k)
        for (const Source& source : graph_->sources(nodes[k]))
            if (isFolded(source.slot) && std::ranges::all_of(graph_->consumers(source.slot), isTaken) &&
                taken.insert(source.slot).second)
                nodes.push_back(source.slot);
    return nodes;
}

bool Projection::isBox(Slot slot) const {
    return graph_->node(slot) ? coverOf(slot) == wholeGraph && !isFolded(slot) : standIns_.contains(slot);
}

std::vector<Slot> Projection::boxes() const {
    std::vector<Slot> all = graph_->nodeSlots();
    std::erase_if(all, [&](Slot slot) { return !isBox(slot); });
    for (const auto& entry : standIns_) all.push_back(entry.first);
    return all;
}

const StandIn* Projection::standIn(Slot slot) const {
    const auto found = standIns_.find(slot);
    return found == standIns_.end() ? nullptr : &found->second;
}

Slot Projection::boxOf(Slot slot) const {
    if (!graph_->node(slot)) return standIns_.contains(slot) ? slot : noSlot;
    slot = upstreamOf({slot}).slot;
    while (isRow(slot)) {
        const std::vector<Slot>& readers = graph_->consumers(slot);
        const auto shown = std::ranges::find_if(readers, [&](Slot reader) { return coverOf(reader) == wholeGraph; });
        slot = upstreamOf({shown == readers.end() ? readers.front() : *shown}).slot;
    }
    return coverOf(slot) == wholeGraph ? slot : coverOf(slot) == noGroup ? noSlot : slotOf(coverOf(slot));
}

Slot Projection::slotOf(GroupId group) const {
    return graph_->slotOf(standInId((*outline_)[group]));
}

std::vector<Slot> Projection::nodesOf(Slot box) const {
    if (graph_->node(box)) return {box};
    const StandIn* own = standIn(box);
    return own && own->group != noGroup ? outline_->nodesWithin(*graph_, own->group) : std::vector<Slot>();
}

Source Projection::valueOf(Slot box, int port) const {
    const StandIn* own = standIn(box);
    if (!own) return {graph_->node(box) ? box : noSlot, port};
    return own->outputs.empty() ? own->inputs.front() : own->outputs[port < std::ssize(own->outputs) ? port : 0];
}

const std::vector<Source>& Projection::inputsOf(Slot box) const {
    const StandIn* own = standIn(box);
    return own ? own->inputs : graph_->sources(box);
}

Source Projection::originOf(Source value) const {
    value = upstreamOf(value);
    if (!graph_->node(value.slot) || isRow(value.slot)) return {};
    const GroupId cover = coverOf(value.slot);
    if (cover == wholeGraph) return value;
    if (cover == noGroup) {
        const auto entry = entries_.find({value.slot, value.port});
        return {entry == entries_.end() ? noSlot : entry->second};
    }
    const std::vector<Source>& outputs = standIns_.at(slotOf(cover)).outputs;
    const auto port = std::ranges::find(outputs, value);
    return {slotOf(cover), port == outputs.end() ? 0 : static_cast<int>(port - outputs.begin())};
}

std::vector<Slot> Projection::readersOf(Slot box) const {
    if (!isFlat()) return readers_.contains(box) ? readers_.at(box) : std::vector<Slot>();
    std::vector<Slot> readers = graph_->consumers(box);
    for (size_t k = 0; k < readers.size(); ++k)
        if (const Slot reader = readers[k];
            upstreamOf({reader}).slot != reader && graph_->sources(reader)[0].slot != noSlot)
            std::ranges::copy(graph_->consumers(reader), std::back_inserter(readers));
    std::erase_if(readers, [&](Slot reader) { return isFolded(reader); });
    return readers;
}

std::vector<Source> Projection::targetsOf(Slot box, int port) const {
    const StandIn* own = standIn(box);
    if (!own) return {{box, port}};
    std::vector<Source> targets;
    for (const Slot reader : inference_->topology().order) {
        if (coverOf(reader) != own->group || isFolded(reader)) continue;
        for (int k = 0; k < std::ssize(graph_->sources(reader)); ++k)
            if (upstreamOf(graph_->sources(reader)[k]) == own->inputs[port]) targets.push_back({reader, k});
    }
    return targets;
}

Source Projection::inputFor(Source target) const {
    if (isBox(target.slot) || !graph_->node(target.slot)) return target;
    const Source value = upstreamOf(graph_->sources(target.slot)[target.port]);
    for (const auto& [slot, box] : standIns_)
        if (const auto port = std::ranges::find(box.inputs, value);
            box.group == coverOf(target.slot) && port != box.inputs.end())
            return {slot, static_cast<int>(port - box.inputs.begin())};
    return {};
}

}  // namespace sw
