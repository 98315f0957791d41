#pragma once

#include <optional>

#include "core/outline/projection.h"

namespace sw {

/// A model as a drawing shows it: every node, or with a depth its groups, opened to so many levels.
class DrawnModel {
public:
    DrawnModel(Graph model, std::optional<int> depth, bool folds = true);
    DrawnModel(const DrawnModel&) = delete;
    DrawnModel& operator=(const DrawnModel&) = delete;
    ~DrawnModel() = default;

    Graph graph;
    Inference inference;
    bool keepsPositions;
    Outline outline;
    std::optional<Projection> projection;
};

/// For Graphviz: each box, and each wire with its type and shape. Without a depth, constants are boxes too. A graph
/// with errors is drawn like any other.
std::string formatDot(const Graph& model, std::optional<int> depth = {});

}  // namespace sw
