#pragma once

#include <algorithm>

#include "core/ops/checked_node.h"

namespace sw {

/// A node with all that inference says of it, apart from any graph. Of its wires, only which are there counts.
struct TypedNode {
    /// `facts` has one for each wire, null where it is not known.
    TypedNode(Node written, std::vector<const Fact*> facts)
        : node(std::move(written)), checked(node), inputs(std::move(facts)), findings{{}, checked.problems} {
        bool allKnown = true;
        for (size_t port = 0; port < inputs.size(); ++port)
            allKnown = allKnown && (inputs[port] || !node.inputs[port].isWired());
        if (allKnown && checked.isSound()) findings = applyRule(checked, inputs);
    }

    bool isWired(int port) const { return port < std::ssize(node.inputs) && node.inputs[port].isWired(); }
    /// Null if it is not known.
    const Fact* result(int port) const {
        return port < std::ssize(findings.outputs) ? &findings.outputs[port] : nullptr;
    }

    bool touchesQuantized() const {
        return std::ranges::any_of(inputs, [](const Fact* fact) { return fact && fact->quantization; }) ||
               (result(0) && result(0)->quantization);
    }

    Node node;
    CheckedNode checked;
    std::vector<const Fact*> inputs;
    Findings findings;
};

}  // namespace sw
