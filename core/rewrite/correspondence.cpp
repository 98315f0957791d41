#include "core/rewrite/correspondence.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/io/hash.h"

namespace sw {
namespace {

using Likeness = ComparedGraph::Likeness;
using enum ComparedGraph::Likeness;

uint64_t mixed(uint64_t hash, uint64_t more) {
    return hashOf({reinterpret_cast<const char*>(&more), sizeof more}, hash);
}

/// Of an operand, with one number for both of a sum's.
int placeOf(const Canonical& meaning, size_t operand) {
    return meaning.op && meaning.isCommutative() ? 0 : static_cast<int>(operand);
}

/// By slot, of each node with all that it reads.
std::vector<uint64_t> hashesOfPast(const ComparedGraph& side, Likeness likeness) {
    std::vector<uint64_t> hashes(side.entries.size());
    for (const Slot slot : side.order) {
        const Canonical& meaning = side.entries[slot].meaning;
        uint64_t sum = 0;
        for (size_t k = 0; k < meaning.operands.size(); ++k)
            if (const auto [source, port] = meaning.operands[k]; side.isCompared(source))
                sum += mixed(mixed(hashes[source], port), placeOf(meaning, k));
        hashes[slot] = mixed(side.entries[slot].labels[likeness], sum);
    }
    return hashes;
}

/// By slot, of each node with all that reads it.
std::vector<uint64_t> hashesOfFuture(const ComparedGraph& side, Likeness likeness) {
    std::vector<uint64_t> hashes(side.entries.size());
    for (auto slot = side.order.rbegin(); slot != side.order.rend(); ++slot) {
        uint64_t sum = 0;
        for (const auto& [reader, place] : side.entries[*slot].readers) sum += mixed(hashes[reader], place);
        hashes[*slot] = mixed(side.entries[*slot].labels[likeness], sum);
    }
    return hashes;
}

/// Pairs the nodes that are beyond doubt, and spreads from each pair to its neighbours, the most alike first.
class Matcher {
public:
    Matcher(const ComparedGraph& before, const ComparedGraph& after)
        : sides_{&before, &after},
          partners_{std::vector(before.entries.size(), noSlot), std::vector(after.entries.size(), noSlot)} {}

    std::array<std::vector<Slot>, 2> run() {
        // Callers tell inputs and outputs apart by their names, so here names are more than a hint.
        for (const Role role : {Role::Input, Role::Output})
            pairAll([&](int side, Slot slot) { return hashOf(idOf(side, slot)); }, Ties::Wait, role);
        for (const Likeness likeness : {Everything, AllButWeights}) {
            pairByHashes(hashesOfPast, likeness);
            pairByHashes(hashesOfFuture, likeness);
            if (likeness == Everything)
                pairAll([&](int side, Slot slot) { return labelOf(side, slot, likeness); }, Ties::Wait);
            spread(likeness);
        }
        for (const Role role : {Role::Input, Role::Output}) pairAll([](int, Slot) { return 0; }, Ties::InOrder, role);
        spread(AllButWeights);
        pairAll([&](int side, Slot slot) { return hashOf(idOf(side, slot), labelOf(side, slot, Everything)); },
                Ties::Wait);
        spread(acrossGaps);
        pairAll([&](int side, Slot slot) { return hashOf(idOf(side, slot), labelOf(side, slot, OperatorOnly)); },
                Ties::Wait);
        spread(acrossGaps);
        pairByHashes(hashesOfPast, Everything, Ties::InOrder);
        return std::move(partners_);
    }

private:
    /// What to do where several nodes on a side have one key.
    enum class Ties { Wait, InOrder };
    /// Nodes with their keys, for each side.
    using Candidates = std::array<std::vector<std::pair<Slot, uint64_t>>, 2>;
    /// The level of spreading after those of the likenesses.
    static constexpr int acrossGaps = LikenessCount;

    uint64_t labelOf(int side, Slot slot, int likeness) const { return sides_[side]->entries[slot].labels[likeness]; }
    const std::string& idOf(int side, Slot slot) const { return sides_[side]->graph.idOf(slot); }
    bool isFree(int side, Slot slot) const { return sides_[side]->isCompared(slot) && partners_[side][slot] == noSlot; }

    void pair(Slot before, Slot after) {
        if (!isFree(0, before) || !isFree(1, after)) return;
        partners_[0][before] = after;
        partners_[1][after] = before;
        for (std::deque<Slot>& queue : pending_) queue.push_back(before);
    }

    void pairCandidates(const Candidates& candidates, Ties ties) {
        if (candidates[0].empty() || candidates[1].empty()) return;
        std::unordered_map<uint64_t, std::array<std::vector<Slot>, 2>> groups;
        for (const int side : {0, 1})
            for (const auto& [slot, key] : candidates[side]) groups[key][side].push_back(slot);
        for (const auto& candidate : candidates[0]) {
            const auto [before, after] = std::move(groups[candidate.second]);
            if (ties == Ties::Wait && (before.size() != 1 || after.size() != 1)) continue;
            for (size_t k = 0; k < std::min(before.size(), after.size()); ++k) pair(before[k], after[k]);
        }
    }

    void pairAll(const std::function<uint64_t(int side, Slot)>& keyOf, Ties ties, std::optional<Role> role = {}) {
        Candidates candidates;
        for (const int side : {0, 1})
            for (const Slot slot : sides_[side]->graph.nodeSlots())
                if (isFree(side, slot) && (!role || sides_[side]->inference.checked(slot).is(*role)))
                    candidates[side].emplace_back(slot, keyOf(side, slot));
        pairCandidates(candidates, ties);
    }

    void pairByHashes(std::vector<uint64_t> (*hashesOf)(const ComparedGraph&, Likeness), Likeness likeness,
                      Ties ties = Ties::Wait) {
        const std::array hashes{hashesOf(*sides_[0], likeness), hashesOf(*sides_[1], likeness)};
        pairAll([&](int side, Slot slot) { return hashes[side][slot]; }, ties);
    }

    /// Adds a free neighbour, and with `reach` those that lie behind it in the same direction.
    void addNeighbours(Candidates& candidates, int side, Slot slot, uint64_t place, bool isReader, int level) const {
        constexpr int widestGap = 8;
        for (int step = 0; step <= (level == acrossGaps ? widestGap : 0) && isFree(side, slot); ++step) {
            candidates[side].emplace_back(
                slot, mixed(labelOf(side, slot, level == acrossGaps ? AllButWeights : level), place));
            const ComparedGraph::Entry& entry = sides_[side]->entries[slot];
            const auto source =
                std::ranges::find_if(entry.meaning.operands, [&](Source each) { return isFree(side, each.slot); });
            if (isReader)
                slot = entry.readers.empty() ? noSlot : entry.readers[0].first;
            else
                slot = source == entry.meaning.operands.end() ? noSlot : source->slot;
        }
    }

    void spreadFrom(Slot before, int level) {
        Candidates sources;
        Candidates readers;
        for (const int side : {0, 1}) {
            const ComparedGraph::Entry& entry = sides_[side]->entries[side == 0 ? before : partners_[0][before]];
            for (size_t k = 0; k < entry.meaning.operands.size(); ++k)
                addNeighbours(sources, side, entry.meaning.operands[k].slot, placeOf(entry.meaning, k), false, level);
            for (const auto& [reader, place] : entry.readers) addNeighbours(readers, side, reader, place, true, level);
        }
        // Among like neighbours, those with one id go together, and the others in their order.
        for (const Candidates* neighbours : {&sources, &readers}) {
            Candidates named = *neighbours;
            for (const int side : {0, 1})
                for (auto& [slot, key] : named[side]) key = hashOf(idOf(side, slot), key);
            pairCandidates(*neighbours, Ties::Wait);
            if (level < OperatorOnly) continue;
            pairCandidates(named, Ties::Wait);
            Candidates rest = *neighbours;
            for (const int side : {0, 1})
                std::erase_if(rest[side], [&](const auto& each) { return !isFree(side, each.first); });
            pairCandidates(rest, Ties::InOrder);
        }
    }

    void spread(int loosest) {
        for (int level = 0; level <= loosest;) {
            if (pending_[level].empty()) {
                ++level;
                continue;
            }
            const Slot before = pending_[level].front();
            pending_[level].pop_front();
            spreadFrom(before, std::exchange(level, 0));
        }
    }

    std::array<const ComparedGraph*, 2> sides_;
    std::array<std::vector<Slot>, 2> partners_;
    /// For each level, the pairs that have not spread at it, by their first node.
    std::array<std::deque<Slot>, acrossGaps + 1> pending_;
};

}  // namespace

ComparedGraph::ComparedGraph(const Graph& itsGraph, const Inference& itsInference, const Dialect& dialect)
    : graph(itsGraph), inference(itsInference), entries(graph.slotCount()), constants_(graph.slotCount(), noSlot) {
    for (const Slot slot : topologyOf(graph).order) {
        const CheckedNode& checked = inference.checked(slot);
        if (checked.is(Role::Constant) && !checked.ownsWeights && inference.fact({slot})) constants_[slot] = slot;
        if (checked.op && checked.op->name == "identity" && inference.fact({slot}))
            constants_[slot] = constants_[graph.sources(slot)[0].slot];
        if (constants_[slot] != noSlot) continue;
        order.push_back(slot);
        label(slot, dialect);
    }
    for (const Slot slot : order) {
        const Canonical& meaning = entries[slot].meaning;
        for (size_t k = 0; k < meaning.operands.size(); ++k)
            if (isCompared(meaning.operands[k].slot))
                entries[meaning.operands[k].slot].readers.emplace_back(slot, placeOf(meaning, k));
    }
}

std::optional<Tensor> ComparedGraph::constant(Source value) const {
    if (value.slot == noSlot || constants_[value.slot] == noSlot) return std::nullopt;
    return constantAt(graph, inference, {constants_[value.slot]});
}

void ComparedGraph::label(Slot slot, const Dialect& dialect) {
    const NodeAt at{graph, inference, slot};
    const Operator* op = at.checked().op;
    Entry& entry = entries[slot];
    entry.isCompared = true;
    // A wired attribute counts as written only if a constant gives it: one that follows from sizes changes with them.
    entry.meaning =
        op ? canonicalOf(at, Dependence::Constants) : Canonical{nullptr, at.node().attrs, graph.sources(slot)};
    Fields& attrs = entry.meaning.attrs;
    for (const std::string_view name : op ? blockAttributesOf(*op) : std::vector<std::string_view>()) attrs.erase(name);
    for (const char* stated : {"outputs", "inputs", "reason", "strict_names"}) attrs.erase(stated);
    attrs = merged(std::move(attrs), dialect.attributesOf(at.node()));
    entry.labels[OperatorOnly] = hashOf(op ? op->name : at.node().op);
    entry.labels[AllButWeights] = entry.labels[Everything] = hashOf(toJson(attrs), entry.labels[OperatorOnly]);
    for (const Source operand : entry.meaning.operands) {
        const std::optional<Tensor> data = constant(operand);
        if (!data) continue;
        entry.labels[AllButWeights] = mixed(entry.labels[AllButWeights], hashOf(toString(data->type())));
        entry.labels[Everything] = mixed(entry.labels[Everything], sampleHashOf(*data));
    }
}

std::array<std::vector<Slot>, 2> matchNodes(const ComparedGraph& before, const ComparedGraph& after) {
    return Matcher(before, after).run();
}

}  // namespace sw
