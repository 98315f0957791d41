#include "app/editor/document/unfolding.h"

#include "app/pictures/folding.h"
#include "app/pictures/node_figure.h"

namespace sw::editor {
namespace {

/// Finds constants free places in the column before their readers.
class ConstantPlacer {
public:
    explicit ConstantPlacer(const Graph& graph) : graph_(graph) {}

    void place(Slot constant, Slot reader) {
        constexpr QSizeF room(NodeFigure::width + 100, 200);
        if (!placed_.insert(constant).second) return;
        if (placed_.size() == 1)
            for (const Slot slot : graph_.nodeSlots())
                if (const auto& at = graph_.position(slot)) taken_.emplace(at->x, at->y);
        const Position beside = graph_.position(reader).value_or(Position{});
        Position at{beside.x - room.width() - 20, beside.y};
        std::vector<double> tops;
        for (auto other = taken_.upper_bound(at.x - room.width());
             other != taken_.end() && other->first < at.x + room.width(); ++other)
            tops.push_back(other->second);
        std::ranges::sort(tops);
        for (const double top : tops)
            if (std::abs(top - at.y) < room.height()) at.y = top + room.height();
        taken_.emplace(at.x, at.y);
        patch_.place(graph_.idOf(constant), at);
    }

    const Patch& patch() const { return patch_; }

private:
    const Graph& graph_;
    std::set<Slot> placed_;
    /// The corners of all nodes, as x and y.
    std::multimap<double, double> taken_;
    Patch patch_;
};

}  // namespace

Patch placeStranded(const Graph& graph, const Applied& edit) {
    ConstantPlacer placer(graph);
    const auto checkInputsOf = [&](const Node& reader) {
        for (const Wire& wire : reader.inputs) {
            const Slot slot = graph.slotOf(wire.node);
            if (graph.node(slot) && !graph.position(slot) && !canFold(graph, slot))
                placer.place(slot, graph.slotOf(reader.id));
        }
    };
    for (const Patch::Edit& undoing : edit.inverse.edits) {
        const auto* before = std::get_if<Patch::SetNode>(&undoing);
        if (!before) continue;
        if (before->node) checkInputsOf(*before->node);
        if (const Node* now = graph.find(before->id)) checkInputsOf(*now);
    }
    return placer.patch();
}

void toggleFolding(Document& document) {
    const Graph& graph = document.graph();
    std::set<Slot> constants = document.selection();
    for (const Slot slot : document.selection())
        for (const Source& source : graph.sources(slot)) constants.insert(source.slot);
    std::erase_if(constants, [&](Slot slot) { return !canFold(graph, slot); });

    ConstantPlacer unfolding(graph);
    Patch folding;
    for (const Slot slot : constants) {
        if (isFolded(graph, slot)) unfolding.place(slot, graph.consumers(slot).front());
        folding.place(graph.idOf(slot), std::nullopt);
    }
    if (unfolding.patch().empty())
        document.edit("Fold", std::move(folding));
    else
        document.edit("Unfold", unfolding.patch());
}

}  // namespace sw::editor
