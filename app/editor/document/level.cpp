#include "app/editor/document/level.h"

#include <algorithm>
#include <climits>

#include "app/pictures/arrange_nodes.h"
#include "core/outline/view_state.h"

namespace sw::editor {

void Level::findGroups() {
    outline = showsGroups(graph) ? Outline(graph, inference) : Outline();
    const bool isGrouped = outline.size() > 1;
    if (isGrouped == (viewStateOf(graph)["groups"] == true)) return;
    // Positions within groups mean nothing to a graph that no longer has any.
    Patch patch = isGrouped ? Patch() : withoutPositions(graph);
    patch.edits.emplace_back(Patch::SetExtras{withViewState(graph, {{"groups", isGrouped ? Value(true) : Value()}})});
    graph.apply(patch);
}

LaidOutGraph::LaidOutGraph(Graph read) : Level{std::move(read)} {
    inference = Inference(graph);
    findGroups();
    graph.apply(arrangeUnplaced(Projection(graph, inference, outline, viewOf(graph, graph, outline))));
}

Location Location::from(const Value& saved) {
    Location location;
    for (const Value& step : listOf(fieldsOf(saved)["uses"])) {
        const Value::List& pair = listOf(step);
        if (pair.size() != 2 || !pair[0].isText() || !pair[1].isWhole()) return {};
        location.uses.push_back({pair[0].text(), static_cast<int>(std::clamp<int64_t>(pair[1].integer(), 0, INT_MAX))});
    }
    if (const Value& path = fieldsOf(saved)["group"]; path.isText()) location.group = path.text();
    return location;
}

Value Location::toValue() const {
    Fields saved;
    Value::List steps;
    for (const UseStep& step : uses) steps.emplace_back(Value::List{step.node, step.use});
    if (!steps.empty()) saved.set("uses", std::move(steps));
    if (!group.empty()) saved.set("group", group);
    return saved;
}

Scope scopeOfUse(const Level& model, const UsePath& uses, const std::string& block, const Scope& earlier) {
    if (const auto place = placeAt(model.graph, model.inference, uses, {});
        place && blockAt(model.graph, uses) == block)
        return nodeAt(model.graph, model.inference, *place)->inference.scope();
    Scope scope = Scope::of(model.graph);
    scope.block = scope.blocks->find(block);
    scope.params = merged(scope.block->graph->params(), earlier.params);
    scope.prefix = earlier.prefix;
    scope.weightsPrefix = earlier.weightsPrefix;
    for (const Slot input : scope.block->inputs) {
        std::optional<Fact>& argument = scope.arguments.emplace_back();
        for (size_t k = 0; k < earlier.arguments.size(); ++k)
            if (earlier.block->graph->idOf(earlier.block->inputs[k]) == scope.block->graph->idOf(input))
                argument = earlier.arguments[k];
    }
    return scope;
}

}  // namespace sw::editor
