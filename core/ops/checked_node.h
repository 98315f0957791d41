#pragma once

#include "core/ops/operator.h"

namespace sw {

/// A node held against its operator's schema: all that can be said without knowing its inputs.
struct CheckedNode {
    CheckedNode() = default;
    explicit CheckedNode(const Node& node);

    /// Null if it is unknown.
    const Operator* op = nullptr;
    Attributes attrs;
    /// The ports to show. A faulty node may have more wires than these.
    InputList inputs;
    int outputCount = 1;
    std::vector<Problem> problems;
    std::shared_ptr<const Attachment> attachment;

    bool is(std::string_view name) const { return op && op->name == name; }
    bool isSound() const { return !hasErrors(problems); }
    /// Empty while an attribute is wrong.
    std::string caption() const;
};

/// What a shape rule concluded: outputs, or else the reason for none.
struct Findings {
    std::vector<Fact> outputs;
    std::vector<Problem> problems;

    bool operator==(const Findings&) const = default;
};

/// Runs the shape rule of a sound node. `inputs` has null for an optional input that is not wired.
Findings applyRule(const CheckedNode& node, std::span<const Fact* const> inputs);

}  // namespace sw
