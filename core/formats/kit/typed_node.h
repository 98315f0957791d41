#pragma once

#include "core/ops/checked_node.h"

namespace sw {

/// A node with all that inference says of it, apart from any graph. Of its wires, only which are there counts.
struct TypedNode {
    /// `facts` has one for each wire, null where it is not known. Sizes that only a run will tell are named after `id`.
    TypedNode(Node written, std::vector<const Fact*> facts, const Scope& scope = {}, const std::string& id = "");

    bool isWired(int port) const { return port < std::ssize(node.inputs) && node.inputs[port].isWired(); }
    /// Null if it is not known.
    const Fact* result(int port) const {
        return port < std::ssize(findings.outputs) ? &findings.outputs[port] : nullptr;
    }
    bool touchesQuantized() const;

    Node node;
    CheckedNode checked;
    std::vector<const Fact*> inputs;
    Findings findings;
};

}  // namespace sw
