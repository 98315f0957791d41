#pragma once

#include "core/outline/outline.h"

namespace sw {

struct Grouping {
    /// The whole graph first, and each group before those within it.
    std::vector<Group> groups;
    /// By slot. Empty where a node's id will do.
    std::vector<std::string> names;
};

Grouping groupNodes(const Graph& graph, const Inference& inference);

}  // namespace sw
