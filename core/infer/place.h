#pragma once

#include <functional>

#include "core/infer/inference.h"

namespace sw {

/// Where a node is in a model: in the main graph, or within some use of a block. It outlasts inferring again.
struct Place {
    /// Into one of the uses of a node.
    struct Entry {
        Slot slot = noSlot;
        int use = 0;

        bool operator==(const Entry&) const = default;
    };

    Place(Slot inMainGraph = noSlot) : slot(inMainGraph) {}
    Place(std::vector<Entry> way, Slot within) : entries(std::move(way)), slot(within) {}

    /// The node of the main graph that it is or lies in.
    Slot outermost() const { return entries.empty() ? slot : entries.front().slot; }
    Place within(int use, Slot inner) const;
    /// The node that uses its block. Only for a place with entries.
    Place holder() const { return {{entries.begin(), entries.end() - 1}, entries.back().slot}; }

    bool operator==(const Place&) const = default;

    std::vector<Entry> entries;
    Slot slot = noSlot;
};

/// A node with the graph and the inference that hold it. It lasts until either changes.
struct NodeAt {
    const Graph& graph;
    const Inference& inference;
    Slot slot;

    const Node& node() const { return *graph.node(slot); }
    const CheckedNode& checked() const { return inference.checked(slot); }
    /// One for each wire; null where it is loose or not known.
    std::vector<const Fact*> inputFacts() const {
        std::vector<const Fact*> facts;
        for (const Source source : graph.sources(slot)) facts.push_back(inference.fact(source));
        return facts;
    }
    /// "stage/1/conv".
    std::string path() const { return inference.pathOf(graph, slot); }
    std::string describe(const Problem& problem) const {
        return sw::describe(node(), problem, inference.scope().prefix);
    }
};

/// Empty where a fault keeps inference from going that far.
std::optional<NodeAt> nodeAt(const Graph& model, const Inference& inference, const Place& place);

/// Whether any node in it, at any depth, owns weights.
bool holdsLayers(const Inference& inference);

enum class Training { NoWeights, Seeded, Trained, Partly };
/// Of a layer, or of those in a node's blocks.
Training trainingOf(const Inference& inference, Slot slot);

enum class NodeOrder { File, SourcesFirst };

/// Every node of the model, each before those inside it. A branch that is known not to run is left out.
void forEachNode(const Graph& model, const Inference& inference, NodeOrder order,
                 const std::function<void(const Place&, const NodeAt&)>& visit);

}  // namespace sw
