#include "compute/vulkan/placement.h"

#include <algorithm>

#include "compute/plan/arena.h"
#include "compute/vulkan/rounding.h"

namespace sw::vulkan {
namespace {

/// Addresses in one unbounded space, ascending: the arena first, then what must outlive a run.
std::vector<std::pair<int64_t, plan::BufferId>> addressesOf(const plan::Plan& plan, int64_t alignment) {
    std::vector<bool> isTouched(plan.buffers.size());
    for (const plan::Step& step : plan.steps) {
        isTouched[step.result] = true;
        for (const plan::BufferId id : plan::buffersReadBy(step)) isTouched[id] = true;
    }

    const plan::Arena arena = plan::planArena(plan, alignment);
    std::vector<std::pair<int64_t, plan::BufferId>> addresses;
    int64_t end = roundUp(arena.byteCount, alignment);
    for (plan::BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
        if (!isTouched[id]) continue;
        if (arena.offsets[id] != plan::Arena::outside) {
            addresses.emplace_back(arena.offsets[id], id);
            continue;
        }
        addresses.emplace_back(end, id);
        end += roundUp(boundBytes(plan.buffers[id]), alignment);
    }
    std::ranges::sort(addresses);
    return addresses;
}

}  // namespace

int64_t boundBytes(const plan::Buffer& buffer) {
    return roundUp(std::max(buffer.byteCount(), byteSize(buffer.dtype)), widestAccess);
}

// A buffer that would pass the end of a block starts the next. The two blocks may then cover some of the same
// addresses, which costs memory but only ever separates buffers.
Placement placeBuffers(const plan::Plan& plan, const Limits& limits) {
    Placement placement;
    placement.regions.resize(plan.buffers.size());
    int64_t blockStart = 0;
    for (const auto& [address, id] : addressesOf(plan, limits.offsetAlignment)) {
        const int64_t byteCount = boundBytes(plan.buffers[id]);
        if (placement.blockBytes.empty() || address + byteCount - blockStart > limits.allocationBytes) {
            placement.blockBytes.push_back(0);
            blockStart = address;
        }
        const Region region{static_cast<int>(placement.blockBytes.size()) - 1, address - blockStart, byteCount};
        placement.blockBytes.back() = std::max(placement.blockBytes.back(), region.offset + byteCount);
        placement.regions[id] = region;
    }
    return placement;
}

}  // namespace sw::vulkan
