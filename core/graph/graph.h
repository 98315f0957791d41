#pragma once

#include <unordered_map>

#include <map>
#include "core/graph/patch.h"

namespace sw {

/// A graph's dense number for an id. An id keeps its slot for the graph's whole life, through removal and undo,
/// and has one as soon as a wire mentions it, so that side tables can be plain vectors.
using Slot = int32_t;
inline constexpr Slot noSlot = -1;

/// A `Wire`, resolved.
struct Source {
    Slot slot = noSlot;
    int port = 0;

    bool operator==(const Source&) const = default;
};

/// What a patch did.
struct Changes {
    /// Added, replaced or removed.
    std::vector<Slot> nodes;
    std::vector<Slot> moved;
    /// Whether a node came or went, or a wire changed.
    bool rewired = false;
    bool extras = false;
    bool params = false;
    bool blocks = false;
    bool weights = false;

    /// Whether any node's value may have changed, and not only those of `nodes` and what follows them.
    bool reachesAll() const { return params || blocks || weights; }
    bool altersValues() const { return !nodes.empty() || reachesAll(); }
};

using Blocks = std::map<std::string, BlockPtr, std::less<>>;

/// All that a model's values depend on. It shares its nodes with the graph, so it is cheap to hand to another thread.
struct Snapshot {
    std::vector<NodePtr> nodes;
    Fields params;
    Blocks blocks;
    WeightsPtr weights;
};

/// Begins the id of a box that is drawn but is no node, such as a group's. It has a slot and a position all the same.
inline constexpr std::string_view standInPrefix = "▸ ";

struct Applied {
    Patch inverse;
    Changes changes;
};

/// A model is its main graph, which holds the model's other graphs as named blocks.
///
/// Nodes and wires. Any state is allowed: loose wires, cycles and unknown operators are for inference to report.
class Graph {
public:
    Graph() = default;
    explicit Graph(const std::vector<NodePtr>& nodes);
    explicit Graph(const Snapshot& snapshot);

    Applied apply(const Patch& patch);

    int slotCount() const { return static_cast<int>(entries_.size()); }
    int nodeCount() const { return nodeCount_; }
    /// `noSlot` for an id that was never mentioned.
    Slot slotOf(const std::string& id) const;
    /// Gives an id its slot, though no node or wire has it.
    Slot intern(const std::string& id);
    const std::string& idOf(Slot slot) const { return entries_[slot].id; }
    /// Null where there is no node, as for `noSlot`.
    const Node* node(Slot slot) const { return slot == noSlot ? nullptr : entries_[slot].node.get(); }
    const Node* find(const std::string& id) const { return node(slotOf(id)); }
    /// Where the node stands in the file, relative to the others.
    int64_t orderOf(Slot slot) const { return entries_[slot].order; }
    const std::optional<Position>& position(Slot slot) const { return entries_[slot].position; }

    /// One for each of the node's inputs.
    const std::vector<Source>& sources(Slot slot) const { return entries_[slot].sources; }
    /// The nodes that read this slot, once for each wire, in no order.
    const std::vector<Slot>& consumers(Slot slot) const { return entries_[slot].consumers; }

    /// In file order.
    std::vector<Slot> nodeSlots() const;
    std::vector<NodePtr> nodes() const;
    Snapshot snapshot() const { return {nodes(), params_, blocks_, weights_}; }

    /// Numbers by name, for expressions in attributes. A block's are defaults, which each use may override.
    const Fields& params() const { return params_; }
    /// Empty for a block: it names those of the model that holds it.
    const Blocks& blocks() const { return blocks_; }
    /// For the layers that own weights, in the main graph and in every block.
    const WeightsPtr& weights() const { return weights_; }

    /// The file's other top-level keys, among them what `editor` holds besides positions.
    const Fields& extras() const { return extras_; }

private:
    struct Entry {
        std::string id;
        NodePtr node;
        int64_t order = 0;
        std::optional<Position> position;
        std::vector<Source> sources;
        std::vector<Slot> consumers;
    };

    Patch::Edit assign(const Patch::SetNode& edit, Changes& changes);
    Patch::Edit assign(const Patch::SetPosition& edit, Changes& changes);
    Patch::Edit assign(const Patch::SetExtras& edit, Changes& changes);
    Patch::Edit assign(const Patch::SetParams& edit, Changes& changes);
    Patch::Edit assign(const Patch::SetBlock& edit, Changes& changes);
    Patch::Edit assign(const Patch::SetWeights& edit, Changes& changes);
    void rewire(Slot slot, const std::vector<Wire>& wires);

    std::vector<Entry> entries_;
    std::unordered_map<std::string, Slot> slotById_;
    Fields extras_;
    Fields params_;
    Blocks blocks_;
    WeightsPtr weights_;
    int nodeCount_ = 0;
    int64_t nextOrder_ = 0;
};

}  // namespace sw
