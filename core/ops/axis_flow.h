#pragma once

#include "core/ops/checked_node.h"

namespace sw {

/// Says what the axes of a node's results mean: as its `layout` states, or else as those of its inputs do.
void propagateRoles(const CheckedNode& node, std::span<const Fact* const> inputs, std::vector<Fact>& results);

/// What the attributes of a sound `input` tell: its `layout`, the names of its sizes, or the shape of a picture.
AxisRoles declaredRoles(const Attributes& attrs);

}  // namespace sw
