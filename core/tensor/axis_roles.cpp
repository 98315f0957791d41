#include "core/tensor/axis_roles.h"

#include <algorithm>

namespace sw {

AxisRoles AxisRoles::ofLayout(bool channelsFirst, int rank) {
    constexpr std::array<std::string_view, 4> spatialAxes{"", "L", "HW", "DHW"};
    AxisRoles roles;
    if (rank < 2 || rank > 5) return roles;
    const std::string spatial(spatialAxes[rank - 2]);
    std::ranges::transform(channelsFirst ? "NC" + spatial : "N" + spatial + "C", roles.begin(),
                           [](char letter) { return static_cast<AxisRole>(letter); });
    return roles;
}

std::optional<int> AxisRoles::find(AxisRole role) const {
    const auto* found = std::ranges::find(*this, role);
    return found == end() ? std::nullopt : std::optional(static_cast<int>(found - begin()));
}

std::string toString(const AxisRoles& roles, int rank) {
    std::string letters;
    for (int axis = 0; axis < rank && !roles.isEmpty(); ++axis)
        letters += roles[axis] == AxisRole::Unknown ? "·" : std::string(1, static_cast<char>(roles[axis]));
    return letters;
}

std::string_view toString(AxisRole role) {
    switch (role) {
        case AxisRole::Batch: return "batch";
        case AxisRole::Channels: return "channels";
        case AxisRole::Length: return "length";
        case AxisRole::Depth: return "depth";
        case AxisRole::Height: return "height";
        case AxisRole::Width: return "width";
        case AxisRole::Unknown: break;
    }
    return "";
}

}  // namespace sw
