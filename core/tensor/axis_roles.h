#pragma once

#include <algorithm>
#include <array>

#include "core/tensor/shape.h"

namespace sw {

/// What an axis means. Each is its usual letter.
enum class AxisRole : char {
    Unknown = 0,
    Batch = 'N',
    Channels = 'C',
    Length = 'L',
    Depth = 'D',
    Height = 'H',
    Width = 'W',
};

struct AxisRoles : std::array<AxisRole, maxRank> {
    AxisRoles() : array{} {}
    /// Of a batch of feature maps. Below rank 2 and above rank 5 nothing is known.
    static AxisRoles ofLayout(bool channelsFirst, int rank);

    std::optional<int> find(AxisRole role) const;
    bool isEmpty() const { return std::count(begin(), end(), AxisRole()) == maxRank; }
};

/// "NHWC", with "·" for an axis of unknown meaning. Empty if nothing is known.
std::string toString(const AxisRoles& roles, int rank);
/// "channels". Empty for an unknown one.
std::string_view toString(AxisRole role);

}  // namespace sw
