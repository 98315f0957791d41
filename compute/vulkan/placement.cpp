#include "compute/vulkan/placement.h"

#include <algorithm>

#include "compute/plan/arena.h"
#include "compute/plan/rounding.h"

namespace sw::vulkan {
namespace {

std::vector<plan::BufferId> touchedBuffers(const plan::Plan& plan) {
    std::vector<bool> isTouched(plan.buffers.size());
    for (const plan::Step& step : plan.steps) {
        isTouched[step.result] = true;
        for (const plan::BufferId id : plan::buffersReadBy(step)) isTouched[id] = true;
    }
    std::vector<plan::BufferId> ids;
    for (plan::BufferId id = 0; id < std::ssize(plan.buffers); ++id)
        if (isTouched[id]) ids.push_back(id);
    return ids;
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
    const plan::Arena arena = plan::planArena(plan, limits.offsetAlignment);
    std::vector<plan::BufferId> ids = touchedBuffers(plan);
    std::ranges::stable_sort(ids, {}, [&](plan::BufferId id) { return arena.offsets[id]; });
    int64_t blockStart = plan::Arena::outside;
    for (const plan::BufferId id : ids) {
        const int64_t address = arena.offsets[id];
        const int64_t byteCount = boundBytes(plan.buffers[id]);
        if (blockStart == plan::Arena::outside || address + byteCount - blockStart > limits.allocationBytes) {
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
