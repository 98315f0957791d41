#include "core/layout/column.h"

#include <algorithm>
#include <limits>

namespace sw::layout {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
/// Past this many full gaps a box goes to the column's end, which keeps a thicket of lanes from costing n².
constexpr int gapsToTry = 48;

/// The room between two obstacles.
struct Gap {
    double top = 0;
    double bottom = 0;
    double used = 0;
    std::vector<Wish*> wishes;
};

/// Keeps the wishes in order and minimises the squares of their moves, by pooling neighbours that collide.
void spread(const Gap& gap, double clearance) {
    struct Pool {
        double sum;
        size_t count;
        double mean() const { return sum / static_cast<double>(count); }
    };
    std::vector<Pool> pools;
    double offset = 0;
    for (const Wish* wish : gap.wishes) {
        pools.push_back({wish->top - offset, 1});
        offset += wish->height + clearance;
        while (pools.size() > 1 && pools[pools.size() - 2].mean() > pools.back().mean()) {
            const Pool last = pools.back();
            pools.pop_back();
            pools.back().sum += last.sum;
            pools.back().count += last.count;
        }
    }
    offset = 0;
    auto wish = gap.wishes.begin();
    for (const Pool& pool : pools) {
        const double base = std::max(gap.top, std::min(pool.mean(), gap.bottom - gap.used));
        for (size_t k = 0; k < pool.count; ++k, ++wish) {
            (*wish)->top = base + offset;
            offset += (*wish)->height + clearance;
        }
    }
}

}  // namespace

void settle(std::vector<Wish>& wishes, const Obstacles& obstacles, double clearance) {
    std::ranges::sort(wishes, {}, [](const Wish& wish) { return std::pair(wish.top, wish.rank); });
    std::map<double, Gap> gaps;
    const auto gapAbove = [&](Obstacles::const_iterator below) -> Gap& {
        const double bottom = below == obstacles.end() ? endless : below->first;
        const double top = below == obstacles.begin() ? -endless : std::prev(below)->second.bottom + clearance;
        return gaps.try_emplace(bottom, Gap{top, bottom}).first->second;
    };
    for (Wish& wish : wishes) {
        const double room = wish.height + clearance;
        auto below = obstacles.lower_bound(wish.top);
        if (below != obstacles.begin() && std::prev(below)->second.bottom > wish.top) --below;
        const bool upwards = below != obstacles.end() && wish.rank < below->second.rank;
        if (below != obstacles.end() && !upwards && below->first < wish.top + wish.height) ++below;

        const auto fits = [&](const Gap& gap) { return gap.top + gap.used + room <= gap.bottom; };
        for (int tried = 0; !fits(gapAbove(below)); ++tried) {
            if (tried == gapsToTry)
                below = upwards ? obstacles.begin() : obstacles.end();
            else
                std::advance(below, upwards ? -1 : 1);
        }
        Gap& gap = gapAbove(below);
        gap.used += room;
        gap.wishes.push_back(&wish);
    }
    for (const auto& [bottom, gap] : gaps) spread(gap, clearance);
}

}  // namespace sw::layout
