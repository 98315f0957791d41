#include "app/editor/canvas/emphasis.h"

#include <algorithm>

#include "app/editor/document/document.h"
#include "core/rewrite/rewriter.h"

namespace sw::editor {

Emphasis::Emphasis(const Document& document) : document_(document) {
    const auto forget = [this] {
        isLive_.clear();
        groups_.clear();
    };
    connect(&document, &Document::replaced, this, forget);
    connect(&document, &Document::navigated, this, forget);
    connect(&document, &Document::changed, this, [forget](const Changes& changes) {
        if (changes.rewired || changes.extras) forget();
    });
}

Emphasis::State Emphasis::stateOf(Slot box) const {
    const Graph& graph = document_.graph();
    if (isLive_.empty()) {
        isLive_ = liveNodesOf(graph);
        // A graph that has no output yet is all still wanted.
        if (std::ranges::count(isLive_, true) == 0) isLive_.flip();
    }
    const auto ofNode = [&](Slot slot) {
        return State{slot < std::ssize(isLive_) && !isLive_[slot], editor::differenceOf(*graph.node(slot))};
    };
    if (graph.node(box)) return ofNode(box);
    const auto [known, isNew] = groups_.try_emplace(box);
    if (!isNew) return known->second;
    const std::vector<Slot> nodes = document_.shown().nodesOf(box);
    State& state = known->second;
    state.isDead = !nodes.empty() && std::ranges::all_of(nodes, [&](Slot slot) { return ofNode(slot).isDead; });
    if (std::ranges::any_of(nodes, [&](Slot slot) { return ofNode(slot).difference > Difference::Former; }))
        state.difference = Difference::Changed;
    return state;
}

}  // namespace sw::editor
