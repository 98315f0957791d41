#pragma once

#include <variant>

#include "core/graph/node.h"
#include "core/graph/trained_weights.h"

namespace sw {

class Graph;

/// A named graph of a model. Like a node, it never changes: an edit replaces it.
using BlockPtr = std::shared_ptr<const Graph>;

/// An edit, as data: a list of assignments that `Graph::apply` makes in order.
struct Patch {
    /// Adds or replaces a node, or removes it if `node` is null.
    struct SetNode {
        std::string id;
        NodePtr node;
        /// Its place in the file. Without one, a replaced node keeps its place and a new one goes last.
        std::optional<int64_t> order;
    };
    struct SetPosition {
        std::string id;
        std::optional<Position> position;
    };
    /// Replaces `Graph::extras`.
    struct SetExtras {
        Fields extras;
    };
    /// Replaces `Graph::params`.
    struct SetParams {
        Fields params;
    };
    /// Adds or replaces a block, or removes it if `block` is null.
    struct SetBlock {
        std::string name;
        BlockPtr block;
    };
    /// Replaces `Graph::weights`.
    struct SetWeights {
        WeightsPtr weights;
    };
    using Edit = std::variant<SetNode, SetPosition, SetExtras, SetParams, SetBlock, SetWeights>;

    std::vector<Edit> edits;

    Patch& put(Node node);
    Patch& remove(std::string id);
    Patch& place(std::string id, std::optional<Position> position);
    Patch& define(std::string name, Graph block);
    Patch& append(Patch other);
    bool empty() const { return edits.empty(); }
};

}  // namespace sw
