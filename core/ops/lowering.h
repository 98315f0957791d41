#pragma once

#include "core/ops/checked_node.h"
#include "core/ops/node_view.h"
#include "core/primitives/builder.h"

namespace sw {

using prim::Ref;

/// What an operator's lowering sees. Its shape rule has accepted these inputs, their sizes are numbers, and every
/// value that decides a shape is known. At least one result has elements, or a size that the lowering is to find.
class Lowering : public NodeView {
public:
    prim::Builder& builder;
    std::span<const std::optional<Ref>> inputs;
    std::span<const Fact> results;

    Ref input(int port) const { return *inputs[port]; }
    DType resultType() const { return results[0].dtype; }
    Dims resultDims(int port = 0) const { return *toDims(results[port].shape); }

    int axis(std::string_view name, int rank) const { return static_cast<int>((integer(name) + rank) % rank); }
    /// These three read an attribute whether it is written or wired. Absent axes are all axes.
    Dims integers(std::string_view name) const;
    std::vector<int> axes(std::string_view name, int rank) const;
    Ref scalar(std::string_view name, DType dtype) const;

    int64_t integer(std::string_view name) const {
        return attrs.isWired(name) ? integers(name)[0] : attrs.integer(name);
    }
    std::optional<Ref> optionalInput(int port) const { return isWired(port) ? inputs[port] : std::nullopt; }

    /// The stored value that stands for 0 in an input.
    Number realZero(int port) const { return fact(port).quantization.value_or(Quantization{}).zeroPoint; }
};

/// Adds a node's work to a program. Results that are empty become constants, and with `useKnown` so do those whose
/// values are known already.
std::vector<Ref> lowerNode(const CheckedNode& node, prim::Builder& builder, std::span<const std::optional<Ref>> inputs,
                           std::span<const Fact* const> facts, std::span<const Fact> results, bool useKnown = true);

}  // namespace sw
