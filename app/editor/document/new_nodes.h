#pragma once

#include "app/editor/document/document.h"
#include "app/editor/document/operator_search.h"

// What a choice of the search becomes, so that it works as soon as it is there.
namespace sw::editor {

struct NewNodes {
    /// The first is the chosen one, and the rest are its constants.
    std::vector<Node> nodes;
    /// The blocks and the params that they need.
    Patch definitions;
};

/// With fresh ids, reading `source` if that is wired.
NewNodes nodesFor(const Document& document, const OperatorChoice& choice, const Wire& source = {});

/// What must stand before a new node.
struct Approach {
    enum Kind { Direct, Adapted, OwnInput, ChangedInput };

    Kind kind = Direct;
    /// A chain, each to read the one before: the nodes that bring the source to a form that it takes. Or an `input`,
    /// which is new, or takes the source's place.
    std::vector<Node> nodes;

    /// Empty for a direct one.
    QString explanation() const;
};

/// Whether it would read the source and work, with nothing before it.
bool fitsAsItIs(const Document& document, const OperatorChoice& choice, const Wire& source);

/// With no source, only the first node of a graph is given an input. Others are left to be wired.
Approach approachFor(const Document& document, const OperatorChoice& choice, const Wire& source);

}  // namespace sw::editor
