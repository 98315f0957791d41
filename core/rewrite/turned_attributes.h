#pragma once

#include "core/infer/place.h"

namespace sw {

/// How a node runs on values whose last axis has been moved to second place.
struct TurnedNode {
    Fields attrs;
    /// How many of its first inputs are turned, with any lower rank brought up to that of the others.
    size_t operands = 1;
    /// False where the axes that remain are in their old order anyway.
    bool staysTurned = true;
    /// Whether ONNX and PyTorch have it only that way.
    bool isNeeded = false;
};

/// Empty if it cannot. `rank` is that of the turned values.
std::optional<TurnedNode> turnedNode(const NodeAt& at, int rank);

/// Whether all spatial sizes of its NHWC result are 1, whatever those of its input.
bool poolsAllOfSpace(const NodeAt& at);

}  // namespace sw
