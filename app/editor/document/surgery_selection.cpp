#include "app/editor/document/surgery_selection.h"

#include <algorithm>

#include "app/pictures/arrange_nodes.h"
#include "compute/session/placeholders.h"
#include "core/formats/formats.h"
#include "core/graph/edits.h"
#include "core/ops/block_library.h"
#include "core/outline/structure.h"
#include "core/outline/view_state.h"
#include "core/rewrite/rewriter.h"

namespace sw::editor {

void selectStream(Document& document, Stream stream) {
    const Graph& graph = document.graph();
    std::vector<bool> isReached(graph.slotCount());
    std::set<Slot> boxes = document.selectedBoxes();
    for (std::vector<Slot> pending(document.selection().begin(), document.selection().end()); !pending.empty();) {
        const Slot slot = pending.back();
        pending.pop_back();
        if (!graph.node(slot) || isReached[slot]) continue;
        isReached[slot] = true;
        if (const Slot box = document.shown().boxOf(slot); box != noSlot) boxes.insert(box);
        if (stream == Stream::Down)
            pending.insert(pending.end(), graph.consumers(slot).begin(), graph.consumers(slot).end());
        else
            for (const Source source : graph.sources(slot)) pending.push_back(source.slot);
    }
    document.select(std::move(boxes));
}

std::vector<std::string> lastValuesOf(const Document& document) {
    const Graph& graph = document.graph();
    const Inference& inference = document.inference();
    // A group also holds sizes and weights that serve others.
    const auto serves = [&](Slot slot) { return inference.dependence(slot) != Dependence::Data; };
    std::set<Slot> last = document.selection();
    if (!std::ranges::all_of(last, serves)) std::erase_if(last, serves);
    for (std::vector<Slot> readers(last.begin(), last.end()); !readers.empty();) {
        const Slot reader = readers.back();
        readers.pop_back();
        for (const Source source : graph.sources(reader)) {
            // Quantization is drawn on the wire, and so is not selected with the nodes around it.
            if (last.erase(source.slot) == 0 && inference.fact(source) &&
                (isQuantize(inference.checked(source.slot)) || isDequantize(inference.checked(source.slot))))
                readers.push_back(source.slot);
        }
    }
    std::vector<std::string> values;
    for (const Slot slot : last)
        for (int port = 0; port < document.inference().checked(slot).outputCount; ++port)
            values.push_back(nameOf({document.inference().pathOf(graph, slot), port}));
    return values;
}

std::vector<std::string> selectedPaths(const Document& document) {
    std::vector<std::string> paths;
    for (const Slot slot : document.selection()) paths.push_back(document.inference().pathOf(document.graph(), slot));
    return paths;
}

std::pair<Graph, Graph> replacementFor(const Document& document, const OperatorChoice& choice) {
    std::vector<std::string> ids;
    for (const Slot slot : document.selection()) ids.push_back(document.graph().idOf(slot));
    Graph find = extractSelection(unwrapUse(document.model(), document.location().uses), ids);
    std::vector<Wire> inputs;
    Graph with;
    for (const Slot input : nodesWithRole(find, Role::Input)) {
        inputs.push_back({find.idOf(input)});
        with.apply(Patch().put({find.idOf(input), "input"}));
    }
    NewNodes made =
        nodesFor(document, choice, !inputs.empty() && document.graph().find(inputs[0].node) ? inputs[0] : Wire());
    Node& chosen = made.nodes[0];
    const bool takesAll = made.nodes.size() == 1 && chosen.inputs.size() > 1 && inputs.size() > 1;
    chosen.inputs.resize(takesAll ? inputs.size() : std::max<size_t>(chosen.inputs.size(), 1));
    std::copy_n(inputs.begin(), takesAll ? inputs.size() : std::min<size_t>(inputs.size(), 1), chosen.inputs.begin());
    for (const Node& node : made.nodes) with.apply(Patch().put(node));
    with.apply(Patch().put({freshId(with, "result"), "output", {{chosen.id}}}).append(std::move(made.definitions)));
    with.apply(defineBlocks(with, blocksUsedBy(with.nodes(), document.model().blocks())));
    return {std::move(find), std::move(with)};
}

Patch withLayoutAfterStep(const Graph& edited, Patch patch) {
    constexpr ptrdiff_t mostPlacedSingly = 64;
    const ptrdiff_t nodeCount = std::ranges::count_if(
        patch.edits, [](const Patch::Edit& edit) { return std::holds_alternative<Patch::SetNode>(edit); });
    if (nodeCount == 0 || (nodeCount <= mostPlacedSingly && viewStateOf(edited)["groups"] != true)) return patch;
    const bool hasGroups = viewStateOf(edited)["groups"] != false && Outline(edited, Inference(edited)).size() > 1;
    patch.append(withoutPositions(edited));
    if (viewStateOf(edited)["groups"] != false)
        patch.edits.emplace_back(
            Patch::SetExtras{withViewState(edited, {{"groups", hasGroups ? Value(true) : Value()}})});
    return patch;
}

}  // namespace sw::editor
