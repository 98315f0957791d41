#pragma once

#include <map>

#include "compute/vulkan/placement.h"

namespace sw::vulkan {

/// What has been read and written since the last barrier.
class Hazards {
public:
    /// Notes the next dispatch, and tells whether a barrier must come before it.
    bool needsBarrierBefore(const std::vector<Region>& reads, const Region& write);

private:
    class RegionSet {
    public:
        bool overlaps(const Region& region) const;
        void add(const Region& region);

    private:
        /// Block and offset.
        using Position = std::pair<int, int64_t>;
        /// Disjoint spans: the start of each, by its end.
        std::map<Position, Position> starts_;
    };

    RegionSet read_;
    RegionSet written_;
};

}  // namespace sw::vulkan
