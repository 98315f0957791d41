#include "app/editor/document/clipboard.h"

#include <unordered_set>

#include "app/editor/document/editing.h"
#include "app/pictures/arrange_nodes.h"
#include "core/io/graph_file.h"

namespace sw::editor {
namespace {

/// For each pasted id, one that neither the graph nor another pasted node uses.
std::unordered_map<std::string, std::string> pastedNames(const Graph& graph, const Graph& pasted) {
    std::unordered_map<std::string, std::string> names;
    std::unordered_set<std::string> given;
    const auto isUsed = [&](const std::string& id) {
        const Slot slot = graph.slotOf(id);
        return slot != noSlot && (graph.node(slot) || !graph.consumers(slot).empty());
    };
    for (const NodePtr& node : pasted.nodes()) {
        std::string name = node->id;
        for (int number = 2; isUsed(name) || given.contains(name); ++number)
            name = node->id + "_" + std::to_string(number);
        given.insert(name);
        names[node->id] = name;
    }
    return names;
}

}  // namespace

std::string copySelection(const Document& document) {
    const Graph& graph = document.graph();
    std::vector<Slot> selected(document.selection().begin(), document.selection().end());
    std::ranges::sort(selected, {}, [&](Slot slot) { return graph.orderOf(slot); });
    Patch patch;
    for (const Slot slot : selected) {
        Node node = *graph.node(slot);
        if (const Value file = node.attrs["file"]; file.isText())
            node.attrs.set("file", (document.folder() / file.text()).lexically_normal().generic_string());
        patch.put(std::move(node)).place(graph.idOf(slot), graph.position(slot));
    }
    Graph copy;
    copy.apply(patch);
    return formatGraph(copy);
}

void paste(Document& document, std::string_view text, Position corner, const QString& what) {
    Graph pasted = parseGraph(text, document.folder());
    pasted.apply(arrangeUnplaced(pasted, Inference(pasted)));
    const std::vector<Slot> nodes = pasted.nodeSlots();
    if (nodes.empty()) return;
    Position least = *pasted.position(nodes.front());
    for (const Slot slot : nodes)
        least = {std::min(least.x, pasted.position(slot)->x), std::min(least.y, pasted.position(slot)->y)};

    const auto names = pastedNames(document.graph(), pasted);
    Patch patch;
    for (const Slot slot : nodes) {
        Node node = *pasted.node(slot);
        node.id = names.at(node.id);
        for (Wire& wire : node.inputs) {
            if (const auto renamed = names.find(wire.node); renamed != names.end())
                wire.node = renamed->second;
            else if (!document.graph().find(wire.node))
                wire = {};
        }
        if (const Value file = node.attrs["file"]; file.isText() && std::filesystem::path(file.text()).is_absolute())
            node.attrs.set("file", pathFrom(document, file.text()));
        const Position at = *pasted.position(slot);
        const std::string id = node.id;
        patch.put(std::move(node)).place(id, Position{at.x - least.x + corner.x, at.y - least.y + corner.y});
    }
    document.edit(what, std::move(patch));
    std::set<Slot> added;
    for (const auto& [old, name] : names) added.insert(document.graph().slotOf(name));
    document.select(std::move(added));
}

}  // namespace sw::editor
