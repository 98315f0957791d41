#pragma once

#include "core/ops/operator.h"
#include "core/primitives/builder.h"

namespace sw {

using prim::Ref;

/// What an operator's lowering sees. Its shape rule has accepted these inputs, and every size is a number.
class Lowering {
public:
    prim::Builder& builder;
    const Attributes& attrs;
    const Attachment* attachment;
    std::span<const std::optional<Ref>> inputs;
    std::span<const Fact* const> facts;
    std::span<const Fact> results;

    int inputCount() const { return static_cast<int>(inputs.size()); }
    bool isWired(int port) const { return port < inputCount() && inputs[port]; }
    Ref input(int port) const { return *inputs[port]; }
    const Fact& fact(int port) const { return *facts[port]; }
    DType resultType() const { return results[0].dtype; }
    Dims resultDims(int port = 0) const { return *toDims(results[port].shape); }

    int axis(std::string_view name, int rank) const { return static_cast<int>((attrs.integer(name) + rank) % rank); }
    /// The stored value that stands for 0 in an input.
    Number realZero(int port) const { return fact(port).quantization.value_or(Quantization{}).zeroPoint; }
};

}  // namespace sw
