#pragma once

#include "core/rewrite/dialect.h"

namespace sw {

/// Nodes go by their paths, sources first.
struct ModelDiff {
    struct Change {
        std::string before;
        std::string after;
        /// "strides is [1, 1], not [2, 2]".
        std::vector<std::string> what;
    };

    std::vector<std::string> added;
    std::vector<std::string> removed;
    std::vector<Change> changed;
    /// Every node that both have, from its path in the first model to that in the second.
    std::map<std::string, std::string> counterparts;

    bool isEmpty() const { return added.empty() && removed.empty() && changed.empty(); }
};

/// The graph that `diffModels` looks at: uses of blocks are written out, unless they are sealed.
Graph writtenOutForDiff(const Graph& model, const Dialect& dialect);

/// The nodes, wires, attributes and weights that differ, and not what follows from those. Names do not count.
ModelDiff diffModels(const Graph& before, const Graph& after, const Dialect& dialect);

}  // namespace sw
