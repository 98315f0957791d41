#pragma once

#include "core/infer/place.h"

namespace sw {

/// What rewrites must know of the format that a model came from, or is to be written in.
struct Dialect {
    /// Whether a use of a block stands for one operator of that format, and so must keep its nodes as they are.
    std::function<bool(const Node&)> isSealed = [](const Node&) { return false; };
    /// Whether the format has one operator for a node.
    std::function<bool(const NodeAt&)> hasOperatorFor = [](const NodeAt&) { return true; };
    /// The attributes that an opaque or sealed node has there.
    std::function<Fields(const Node&)> attributesOf = [](const Node&) { return Fields(); };
};

}  // namespace sw
