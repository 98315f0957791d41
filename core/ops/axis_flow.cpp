#include "core/ops/axis_flow.h"

#include <algorithm>

#include "core/ops/source_data.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

bool statesLayout(const CheckedNode& node) {
    return node.attrs.isInSchema("layout") && applies(*node.op, node.attrs, "layout");
}

/// Where axes come, go or merge, those at either end that keep their size keep their meaning.
AxisRoles matchedBySize(const Fact& from, const Shape& to) {
    AxisRoles roles;
    const size_t shared = std::min(from.shape.size(), to.size());
    size_t front = 0;
    for (; front < shared && knownEqual(from.shape[front], to[front]); ++front) roles[front] = from.roles[front];
    for (size_t back = 1; front + back <= shared; ++back) {
        if (!knownEqual(from.shape[from.shape.size() - back], to[to.size() - back])) break;
        roles[to.size() - back] = from.roles[from.shape.size() - back];
    }
    return roles;
}

AxisRoles inherited(const CheckedNode& node, std::span<const Fact* const> inputs, const Fact& result) {
    if (node.op->axes == Axes::Permuted) {
        AxisRoles roles;
        const int rank = result.rank();
        const Dims order = node.attrs.integers("order");
        for (int axis = 0; axis < rank; ++axis)
            roles[axis] = inputs[0]->roles[order.empty() ? rank - 1 - axis : (order[axis] + rank) % rank];
        return roles;
    }
    for (const Fact* input : node.op->axes == Axes::Kept ? inputs : inputs.first(0))
        if (input && input->rank() == result.rank() && !input->roles.isEmpty()) return input->roles;
    const bool hasRoles = !inputs.empty() && inputs[0] && !inputs[0]->roles.isEmpty();
    return hasRoles ? matchedBySize(*inputs[0], result.shape) : AxisRoles();
}

}  // namespace

void propagateRoles(const CheckedNode& node, std::span<const Fact* const> inputs, std::vector<Fact>& results) {
    for (Fact& result : results) {
        if (result.items || result.rank() > maxRank) continue;
        result.roles = node.is(Role::Input) ? declaredRoles(node.attrs)
                       : statesLayout(node) ? AxisRoles::ofLayout(node.attrs.is("layout", "NCHW"), result.rank())
                                            : inherited(node, inputs, result);
    }
}

AxisRoles declaredRoles(const Attributes& attrs) {
    const Shape shape = declaredType(attrs).shape;
    const int rank = static_cast<int>(shape.size());
    if (attrs.has("layout")) return AxisRoles::ofLayout(attrs.is("layout", "NCHW"), rank);
    if (rank != 4) return {};
    const auto isNamed = [&](int axis, AxisRole role) {
        return equalIgnoringCase(shape[axis].name().value_or(""), toString(role));
    };
    const auto showsPicture = [&](int channels, int height) {
        const auto isSide = [](const Size& size) { return size.isNumber() && size.number() > 4; };
        const Size& colours = shape[channels];
        return isNamed(channels, AxisRole::Channels) ||
               (isNamed(height, AxisRole::Height) && isNamed(height + 1, AxisRole::Width)) ||
               ((colours == 1 || colours == 3 || colours == 4) && isSide(shape[height]) && isSide(shape[height + 1]));
    };
    if (showsPicture(3, 1)) return AxisRoles::ofLayout(false, rank);
    return showsPicture(1, 2) ? AxisRoles::ofLayout(true, rank) : AxisRoles();
}

}  // namespace sw
