#include "core/outline/view_state.h"

#include <algorithm>

#include "core/outline/exporter_notes.h"

namespace sw {

const Fields& viewStateOf(const Graph& graph) {
    return fieldsOf(fieldsOf(graph.extras()["editor"])["view"]);
}

Fields withViewState(const Graph& graph, const Fields& entries) {
    const auto put = [](Fields& fields, std::string_view key, const Value& value) {
        if (value.isNull() || value == Fields() || value == Value::List())
            fields.erase(key);
        else
            fields.set(key, value);
    };
    Fields state = viewStateOf(graph);
    for (const auto& [key, value] : entries) put(state, key, value);
    Fields extras = graph.extras();
    if (state == viewStateOf(graph)) return extras;
    Fields editor = fieldsOf(extras["editor"]);
    put(editor, "view", state);
    put(extras, "editor", editor);
    return extras;
}

bool showsGroups(const Graph& graph) {
    if (const Value& chosen = viewStateOf(graph)["groups"]; chosen.isBool()) return chosen.boolean();
    return std::ranges::none_of(graph.nodeSlots(), [&](Slot slot) { return graph.position(slot).has_value(); });
}

Patch withoutPositions(const Graph& graph) {
    Patch patch;
    for (Slot slot = 0; slot < graph.slotCount(); ++slot)
        if (graph.position(slot)) patch.place(graph.idOf(slot), std::nullopt);
    return patch;
}

View viewOf(const Graph& model, const Graph& graph, const Outline& outline, GroupId entered) {
    View view{.group = entered, .folds = isImported(model) ? View::Folds::Computed : View::Folds::Constants};
    for (const Value& path : listOf(viewStateOf(graph)["open"]))
        if (const GroupId group = path.isText() ? outline.find(path.text()) : noGroup; group > wholeGraph)
            view.open.insert(group);
    return view;
}

}  // namespace sw
