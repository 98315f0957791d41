#include "core/infer/place.h"

#include <algorithm>

#include "core/ops/layer.h"

namespace sw {
namespace {

void visitNodes(const Graph& graph, const Inference& inference, NodeOrder order, Place place,
                const std::function<void(const Place&, const NodeAt&)>& visit) {
    // Sorted afresh, since edits shuffle the order that inference keeps.
    for (const Slot slot : order == NodeOrder::File ? graph.nodeSlots() : topologyOf(graph).order) {
        place.slot = slot;
        visit(place, {graph, inference, slot});
        for (int k = 0; const Use& use : inference.uses(slot)) {
            if (use.isTaken) visitNodes(*use.graph, *use.inference, order, place.within(k, noSlot), visit);
            ++k;
        }
    }
}

}  // namespace

Place Place::within(int use, Slot inner) const {
    Place deeper{entries, inner};
    deeper.entries.push_back({slot, use});
    return deeper;
}

std::optional<NodeAt> nodeAt(const Graph& model, const Inference& inference, const Place& place) {
    const Graph* graph = &model;
    const Inference* inner = &inference;
    for (const auto [slot, use] : place.entries) {
        if (use >= std::ssize(inner->uses(slot))) return std::nullopt;
        graph = inner->uses(slot)[use].graph;
        inner = inner->uses(slot)[use].inference.get();
    }
    return NodeAt{*graph, *inner, place.slot};
}

bool holdsLayers(const Inference& inference) {
    return std::ranges::any_of(inference.topology().order, [&](Slot slot) {
        return slot != noSlot && trainingOf(inference, slot) != Training::NoWeights;
    });
}

Training trainingOf(const Inference& inference, Slot slot) {
    if (const CheckedNode& node = inference.checked(slot); node.ownsWeights)
        return isTrained(node, inference.problems(slot)) ? Training::Trained : Training::Seeded;
    Training all = Training::NoWeights;
    for (const Use& use : inference.uses(slot)) {
        for (const Slot inner : use.inference->topology().order) {
            const Training own = use.isTaken ? trainingOf(*use.inference, inner) : Training::NoWeights;
            if (own != Training::NoWeights) all = all == Training::NoWeights || all == own ? own : Training::Partly;
        }
    }
    return all;
}

void forEachNode(const Graph& model, const Inference& inference, NodeOrder order,
                 const std::function<void(const Place&, const NodeAt&)>& visit) {
    visitNodes(model, inference, order, {}, visit);
}

}  // namespace sw
