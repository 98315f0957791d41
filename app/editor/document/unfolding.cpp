#include "app/editor/document/unfolding.h"

#include "app/editor/document/placing.h"
#include "core/outline/structure.h"

namespace sw::editor {
namespace {

/// The halves of a pair fold only together, so neither can by itself while both have positions.
bool isHalfOfPair(const Projection& shown, Slot slot) {
    const Graph& graph = shown.graph();
    if (!graph.node(slot) || graph.sources(slot).empty()) return false;
    const auto is = [&](auto test, Slot node) { return graph.node(node) && test(shown.inference().checked(node)); };
    if (is(isDequantize, slot)) return is(isQuantize, graph.sources(slot)[0].slot);
    return is(isQuantize, slot) &&
           std::ranges::any_of(graph.consumers(slot), [&](Slot reader) { return is(isDequantize, reader); });
}

}  // namespace

void toggleFolding(Document& document) {
    const Projection& shown = document.shown();
    const Graph& graph = document.graph();
    std::vector<Slot> serving;
    std::set<Slot> seen;
    const auto consider = [&](Slot slot) {
        if ((shown.canFold(slot) || isHalfOfPair(shown, slot)) && seen.insert(slot).second) serving.push_back(slot);
    };
    NeighbourPlacer unfolding(shown);
    for (const Slot slot : document.selectedBoxes()) {
        if (shown.isFolded(slot)) unfolding.place(slot, shown.boxOf(slot), -1);
        consider(slot);
        for (const Source& source : graph.sources(slot)) {
            if (shown.isFolded(source.slot))
                unfolding.place(source.slot, shown.isFolded(slot) ? shown.boxOf(slot) : slot, -1);
            consider(source.slot);
        }
    }
    if (!unfolding.patch().empty()) {
        document.edit("Unfold", unfolding.patch());
        return;
    }
    Patch folding;
    for (size_t next = 0; next < serving.size();) {
        const Slot slot = serving[next++];
        folding.place(graph.idOf(slot), std::nullopt);
        for (const Source& source : graph.sources(slot)) consider(source.slot);
        if (isQuantize(shown.inference().checked(slot))) std::ranges::for_each(graph.consumers(slot), consider);
    }
    document.edit("Fold", std::move(folding));
}

}  // namespace sw::editor
