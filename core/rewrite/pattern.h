#pragma once

#include "core/rewrite/canonical.h"
#include "core/rewrite/dialect.h"

namespace sw {

/// A small graph to look for in another. Its inputs match any value, its constants equal values, and its other nodes
/// those that mean the same, with the operands of a sum or a product in either order.
class Pattern {
public:
    struct Match {
        /// For each of the pattern's inputs and outputs, in file order.
        std::vector<Source> inputs;
        std::vector<Source> outputs;
        /// Those that compute.
        std::vector<Slot> nodes;
    };
    /// How far the best try came that failed.
    struct NearMiss {
        size_t matchedCount = 0;
        std::string reason;
    };

    /// Throws Error if it has a fault, or no node that computes an output.
    explicit Pattern(const Graph& graph);

    /// A match whose first output comes from that node, and that has only nodes for which `isFree` holds.
    std::optional<Match> matchAt(const NodeAt& root, const std::function<bool(Slot)>& isFree = {},
                                 NearMiss* nearest = nullptr) const;

private:
    class Search;
    struct Part {
        std::string id;
        Role role = Role::Compute;
        Canonical meaning;
        std::optional<Tensor> constant;
    };

    /// By slot.
    std::vector<Part> parts_;
    /// Those that compute, sources first.
    std::vector<Slot> order_;
    std::vector<Slot> inputs_;
    std::vector<Source> outputs_;
};

/// The inference of a graph as a block, whose inputs need no types. Throws Error if it has a fault even so.
Inference inferWithOpenInputs(const Graph& graph);

struct Replaced {
    Graph model;
    int64_t count = 0;
};

/// With every match of `find` made `with`, in blocks too. Throws Error if their ports differ, or if nothing matches.
Replaced replaceMatches(const Graph& model, const Graph& find, const Graph& with, const Dialect& dialect);

}  // namespace sw
