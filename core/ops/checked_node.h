#pragma once

#include "core/ops/operator.h"
#include "core/ops/scope.h"

namespace sw {

/// Where a layer, or the layers in a use of a block, find their weights.
struct Ownership {
    /// "stage.1.conv".
    std::string name;
    WeightsPtr trained;
};

/// A node held against its operator's schema: all that can be said without knowing its inputs.
struct CheckedNode {
    CheckedNode() = default;
    explicit CheckedNode(const Node& node, const Scope& scope = {});

    /// Null if it is unknown.
    const Operator* op = nullptr;
    Attributes attrs;
    /// The ports to show. A faulty node may have more wires than these.
    InputList inputs;
    int outputCount = 1;
    bool ownsWeights = false;
    std::vector<Problem> problems;
    std::shared_ptr<const Attachment> attachment;
    /// Null unless it owns weights or uses blocks.
    std::shared_ptr<const Ownership> ownership;

    /// The blocks that a sound node uses, in the order of its attributes, and the nodes that they come to.
    std::vector<const Block*> bodies;
    int64_t expandedCount = 0;

    bool is(Role role) const { return op && op->role == role; }
    bool isPort() const { return is(Role::Input) || is(Role::Output); }
    bool isSound() const { return !hasErrors(problems); }
    /// Empty while an attribute is wrong.
    std::string caption() const;
};

inline bool usesBlocks(Role role) {
    return role == Role::Block || role == Role::If || role == Role::Loop || role == Role::Scan;
}
/// Those that name a block.
std::vector<std::string_view> blockAttributesOf(const Operator& op);
/// How many times inference goes into each of a node's blocks, at most; or something past `maxNodes`.
int64_t copiesOf(Role role, const Attributes& attrs);
/// Adds the node's `expandedCount` to the total of its graph, or finds fault with it if that would pass the limit.
void admitExpansion(CheckedNode& node, int64_t& total);
/// The scope within one use of one of the node's blocks. `copy` counts the copies of a repeated one.
Scope scopeWithin(const Scope& outer, const std::string& id, const CheckedNode& node, size_t body, int64_t copy = 0);

/// What a shape rule concluded: outputs, or else the reason for none.
struct Findings {
    std::vector<Fact> outputs;
    std::vector<Problem> problems;
    std::vector<Relation> relations;

    bool operator==(const Findings&) const = default;
};

/// Runs the shape rule of a sound node. `inputs` has null for an optional input that is not wired.
Findings applyRule(const CheckedNode& node, std::span<const Fact* const> inputs);

/// The operations that a node with wired weights takes for that first result. Throws SizeOverflow.
Size arithmeticOf(const CheckedNode& node, std::span<const Fact* const> inputs, const Fact& result);

}  // namespace sw
