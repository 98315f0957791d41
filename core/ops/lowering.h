#pragma once

#include "core/ops/checked_node.h"
#include "core/ops/node_view.h"
#include "core/primitives/builder.h"

namespace sw {

using prim::Ref;

/// What an operator's lowering sees. Its shape rule has accepted these inputs, every size is a number, and every
/// value that decides a shape is known. At least one result has elements.
class Lowering : public NodeView {
public:
    prim::Builder& builder;
    std::span<const std::optional<Ref>> inputs;
    std::span<const Fact> results;

    Ref input(int port) const { return *inputs[port]; }
    DType resultType() const { return results[0].dtype; }
    Dims resultDims(int port = 0) const { return *toDims(results[port].shape); }

    int axis(std::string_view name, int rank) const { return static_cast<int>((attrs.integer(name) + rank) % rank); }
    /// These three read an attribute whether it is written or wired. Absent axes are all axes.
    Dims integers(std::string_view name) const;
    std::vector<int> axes(std::string_view name, int rank) const;
    Ref scalar(std::string_view name, DType dtype) const;

    /// The stored value that stands for 0 in an input.
    Number realZero(int port) const { return fact(port).quantization.value_or(Quantization{}).zeroPoint; }
};

/// Adds a node's work to a program. Results that are empty become constants, and with `useKnown` so do those whose
/// values are known already.
std::vector<Ref> lowerNode(const CheckedNode& node, prim::Builder& builder, std::span<const std::optional<Ref>> inputs,
                           std::span<const Fact* const> facts, std::span<const Fact> results, bool useKnown = true);

}  // namespace sw
