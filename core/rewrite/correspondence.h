#pragma once

#include "core/rewrite/canonical.h"
#include "core/rewrite/dialect.h"

namespace sw {

/// One of two graphs that are compared. Constants count as parts of the nodes that read them.
struct ComparedGraph {
    ComparedGraph(const Graph& itsGraph, const Inference& itsInference, const Dialect& dialect);

    /// How much two nodes must have in common.
    enum Likeness { Everything, AllButWeights, OperatorOnly, LikenessCount };

    struct Entry {
        bool isCompared = false;
        /// Without the names of blocks, and with the attributes that only the source format knows.
        Canonical meaning;
        /// Equal for nodes that are alike so far.
        std::array<uint64_t, LikenessCount> labels{};
        /// The nodes that read it, and on which operand.
        std::vector<std::pair<Slot, int>> readers;
    };

    bool isCompared(Slot slot) const { return slot != noSlot && entries[slot].isCompared; }
    /// Also of a constant that passes through `identity` nodes, as exporters write equal weights.
    std::optional<Tensor> constant(Source value) const;

    const Graph& graph;
    const Inference& inference;
    /// By slot.
    std::vector<Entry> entries;
    /// Those that are compared, sources first.
    std::vector<Slot> order;

private:
    void label(Slot slot, const Dialect& dialect);

    /// By slot: the constant that a node is or passes on.
    std::vector<Slot> constants_;
};

/// For each of the two graphs, by slot: the same node in the other, or `noSlot`. Structure decides, and ids only where
/// that leaves a choice. The time grows with the nodes.
std::array<std::vector<Slot>, 2> matchNodes(const ComparedGraph& before, const ComparedGraph& after);

}  // namespace sw
