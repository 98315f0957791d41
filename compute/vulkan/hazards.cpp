#include "compute/vulkan/hazards.h"

#include <algorithm>

namespace sw::vulkan {

bool Hazards::needsBarrierBefore(const std::vector<Region>& reads, const Region& write) {
    const bool clashes = read_.overlaps(write) || written_.overlaps(write) ||
                         std::ranges::any_of(reads, [&](const Region& read) { return written_.overlaps(read); });
    if (clashes) *this = {};
    for (const Region& read : reads) read_.add(read);
    written_.add(write);
    return clashes;
}

bool Hazards::RegionSet::overlaps(const Region& region) const {
    const auto next = starts_.upper_bound({region.block, region.offset});
    return next != starts_.end() && next->second < Position(region.block, region.offset + region.byteCount);
}

void Hazards::RegionSet::add(const Region& region) {
    Position start(region.block, region.offset);
    Position end(region.block, region.offset + region.byteCount);
    for (auto next = starts_.upper_bound(start); next != starts_.end() && next->second < end;) {
        start = std::min(start, next->second);
        end = std::max(end, next->first);
        next = starts_.erase(next);
    }
    starts_.emplace(end, start);
}

}  // namespace sw::vulkan
