#pragma once

#include "core/infer/infer_node.h"
#include "core/ops/rule.h"

namespace sw {

/// Goes into the blocks of a sound node that uses some, and fills in its findings and uses. Some inputs may be unknown.
void inferUses(InferredNode& node, const std::string& id, std::span<const Fact* const> inputs, const Scope& scope);

/// Gives each size that is unknown a name of its own.
void nameUnknownSizes(std::vector<Fact>& outputs, const std::string& prefix, const std::string& id);

/// What a branch, a loop or a scan asks of those of its own inputs that are known. Fails as a shape rule does.
void checkControlInputs(const CheckedNode& node, std::span<const Fact* const> inputs);

/// What a loop's or a scan's body is given in its first iteration.
std::vector<std::optional<Fact>> firstArguments(const CheckedNode& node, std::span<const Fact* const> inputs);

/// Where a scan cuts one of its scanned inputs, or stacks one of its other outputs.
struct ScanAxis {
    int axis = 0;
    bool isReversed = false;
};
/// `rank` is with that axis. They fail as a shape rule does.
ScanAxis scannedAxis(const Attributes& attrs, size_t index, int rank);
ScanAxis stackedAxis(const Attributes& attrs, size_t index, int rank);

}  // namespace sw
