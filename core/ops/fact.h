#pragma once

#include "core/tensor/axis_roles.h"
#include "core/tensor/tensor.h"

namespace sw {

/// Inference follows the values of tensors up to this size, because they may come to decide shapes.
inline constexpr int64_t mostKnownElements = 64;

/// What is known of a tensor before the graph runs.
struct Fact : TensorType {
    std::optional<Tensor> constant;
    /// For integers that are not all numbers yet, such as the sizes of a shape with names: each one, row-major.
    std::optional<Shape> elements;
    /// For positions that count up to a named size: those sizes. An axis that they index should be as long.
    Shape rangeEnds;
    AxisRoles roles;

    bool operator==(const Fact&) const = default;
};

/// Two sizes with names in them that a node needs, or very likely needs, to be equal.
using Relation = std::pair<Size, Size>;

/// The name for an axis of a node's result whose size only a run will tell.
inline Size ownSize(const std::string& path, int port, size_t axis) {
    return Size::own(path + (port == 0 ? "" : ":" + std::to_string(port)) + "." + std::to_string(axis));
}

/// The values of an integer or bool tensor, from either of the above.
inline std::optional<Shape> elementsOf(const Fact& fact) {
    if (!fact.constant || isFloat(fact.dtype)) return fact.elements;
    Shape elements;
    for (int64_t i = 0; i < fact.constant->count(); ++i) elements.emplace_back(fact.constant->at(i).integer());
    return elements;
}

}  // namespace sw
