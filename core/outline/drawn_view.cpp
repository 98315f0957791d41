#include "core/outline/drawn_view.h"

#include "core/outline/view_state.h"

namespace sw {

DrawnModel::DrawnModel(Graph model, std::optional<int> depth, bool folds)
    : graph(std::move(model)), inference(graph), keepsPositions(!depth && viewStateOf(graph)["groups"] != true) {
    // Positions within groups mean nothing once those are opened.
    if (!keepsPositions) graph.apply(withoutPositions(graph));
    if (depth) outline = Outline(graph, inference);
    View view{.folds = folds ? viewOf(graph, graph, outline).folds : View::Folds::Nothing};
    std::vector<int> depths(outline.size());
    for (GroupId group = 1; group < outline.size(); ++group) {
        depths[group] = depths[outline[group].parent] + 1;
        if (depths[group] < depth) view.open.insert(group);
    }
    projection.emplace(graph, inference, outline, std::move(view));
}

}  // namespace sw
