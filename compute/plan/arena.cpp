#include "compute/plan/arena.h"

#include <map>

namespace sw::plan {
namespace {

/// Best fit among the gaps, growing at the end when none fits. A buffer goes to an end of the arena where it can, so
/// that a chain's buffers alternate between the ends and leave no holes, whatever their sizes.
class Gaps {
public:
    explicit Gaps(int64_t size) : gaps_{{0, size}}, end_(size) {}

    int64_t take(int64_t size) {
        auto best = gaps_.end();
        for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
            if (gap->second >= size && (best == gaps_.end() || gap->second < best->second)) best = gap;
        }
        if (best == gaps_.end()) {
            const bool endsInGap = !gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == end_;
            best = endsInGap ? std::prev(gaps_.end()) : gaps_.emplace(end_, 0).first;
            best->second = size;
            end_ = best->first + size;
        }
        const auto [offset, room] = *best;
        gaps_.erase(best);
        const bool goesLast = offset > 0 && offset + room == end_;
        if (room > size) gaps_.emplace(goesLast ? offset : offset + size, room - size);
        return goesLast ? end_ - size : offset;
    }

    void release(int64_t offset, int64_t size) {
        auto next = gaps_.lower_bound(offset);
        if (next != gaps_.end() && next->first == offset + size) {
            size += next->second;
            next = gaps_.erase(next);
        }
        if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
            std::prev(next)->second += size;
        } else {
            gaps_.emplace(offset, size);
        }
    }

    int64_t end() const { return end_; }

private:
    std::map<int64_t, int64_t> gaps_;  // Offset to size.
    int64_t end_;
};

}  // namespace

Arena planArena(const Plan& plan, int64_t alignment) {
    std::vector<size_t> lastStep(plan.buffers.size());
    for (size_t index = 0; index < plan.steps.size(); ++index) {
        lastStep[plan.steps[index].result] = index;
        for (BufferId buffer : buffersReadBy(plan.steps[index])) lastStep[buffer] = index;
    }
    std::vector<bool> isOutput(plan.buffers.size());
    for (BufferId output : plan.outputs) isOutput[output] = true;

    Arena arena{std::vector(plan.buffers.size(), Arena::outside)};
    const auto sizeOf = [&](BufferId id) {
        return (plan.buffers[id].byteCount() + alignment - 1) / alignment * alignment;
    };
    std::vector<std::vector<BufferId>> endingAt(plan.steps.size());
    int64_t live = 0;
    int64_t peak = 0;
    for (size_t index = 0; index < plan.steps.size(); ++index) {
        if (const BufferId result = plan.steps[index].result; !isOutput[result]) {
            endingAt[lastStep[result]].push_back(result);
            peak = std::max(peak, live += sizeOf(result));
        }
        for (BufferId buffer : endingAt[index]) live -= sizeOf(buffer);
    }

    Gaps gaps(peak);
    for (size_t index = 0; index < plan.steps.size(); ++index) {
        const BufferId result = plan.steps[index].result;
        if (!isOutput[result]) arena.offsets[result] = gaps.take(sizeOf(result));
        for (BufferId buffer : endingAt[index]) gaps.release(arena.offsets[buffer], sizeOf(buffer));
    }
    arena.byteCount = gaps.end();
    return arena;
}

}  // namespace sw::plan
