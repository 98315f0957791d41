#include "core/layout/layout.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace sw::layout {
namespace {

struct Drawing {
    std::vector<Box> boxes;
    std::vector<Link> links;
    std::vector<Point> at;

    int add(const std::vector<int>& sources = {}, double height = 80) {
        const int box = static_cast<int>(boxes.size());
        boxes.push_back({100, height});
        for (const int source : sources) links.push_back({source, box, 10});
        return box;
    }
    void lay() { at = arrange(boxes, links); }

    int overlaps() const {
        int count = 0;
        for (size_t a = 0; a < boxes.size(); ++a)
            for (size_t b = 0; b < a; ++b)
                count += std::abs(at[a].x - at[b].x) < 100 && at[a].y < at[b].y + boxes[b].height &&
                         at[b].y < at[a].y + boxes[a].height;
        return count;
    }

    int wiresThroughBoxes() const {
        int count = 0;
        for (const Link& link : links) {
            const double y = at[link.from].y + link.drop;
            for (size_t box = 0; box < boxes.size(); ++box)
                count += at[box].x > at[link.from].x && at[box].x < at[link.to].x && y >= at[box].y &&
                         y <= at[box].y + boxes[box].height;
        }
        return count;
    }

    /// Among wires that bend in the same gap. Those into one box arrive in the order of their ports.
    int crossings() const {
        int count = 0;
        for (size_t second = 0; second < links.size(); ++second) {
            for (size_t first = 0; first < second; ++first) {
                const Link& a = links[first];
                const Link& b = links[second];
                if (at[a.to].x != at[b.to].x || a.from == b.from) continue;
                count += (at[a.from].y < at[b.from].y) != (at[a.to].y <= at[b.to].y);
            }
        }
        return count;
    }
};

TEST(Layout, AChainIsLevelWithEachConstantJustBeforeItsConsumer) {
    Drawing drawing;
    int last = drawing.add();
    std::vector<std::pair<int, int>> fed;
    for (int k = 0; k < 6; ++k) {
        const int constant = drawing.add({}, 40);
        last = drawing.add({last, constant});
        fed.emplace_back(constant, last);
    }
    drawing.lay();
    for (const auto& [constant, consumer] : fed) {
        EXPECT_EQ(drawing.at[consumer].y, drawing.at[0].y);
        EXPECT_EQ(drawing.at[consumer].x - drawing.at[constant].x, 100 + Spacing().columns);
    }
    EXPECT_EQ(drawing.overlaps(), 0);
    EXPECT_EQ(drawing.crossings(), 0);
}

TEST(Layout, TreesAndParallelBranchesDoNotCross) {
    Drawing drawing;
    std::vector<int> level(16);
    for (int& leaf : level) leaf = drawing.add();
    while (level.size() > 1) {
        std::vector<int> next(level.size() / 2);
        for (size_t k = 0; k < next.size(); ++k) next[k] = drawing.add({level[k + next.size()], level[k]});
        level = next;
    }
    const int root = level[0];
    const int slow = drawing.add({drawing.add({root})});
    const int quick = drawing.add({root});
    drawing.add({quick, root, slow});
    drawing.lay();
    EXPECT_EQ(drawing.crossings(), 0);
    EXPECT_EQ(drawing.overlaps(), 0);
    EXPECT_EQ(drawing.wiresThroughBoxes(), 0);
}

TEST(Layout, RandomGraphsFlowRightwardsWithNothingInTheWay) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        Drawing drawing;
        drawing.add();
        for (unsigned box = 1; box < 150; ++box) {
            std::vector<int> sources(random() % 4);
            for (int& source : sources) source = static_cast<int>(box - 1 - random() % std::min(box, 2 + seed));
            drawing.add(sources, static_cast<double>(30 + random() % 120));
        }
        drawing.lay();
        for (const Link& link : drawing.links) EXPECT_LT(drawing.at[link.from].x + 100, drawing.at[link.to].x);
        EXPECT_EQ(drawing.overlaps(), 0);
        EXPECT_EQ(drawing.wiresThroughBoxes(), 0);
    }
}

TEST(Layout, CyclesAndLoneBoxesGetPlacesOfTheirOwn) {
    Drawing drawing;
    drawing.add({2});
    drawing.add({0});
    drawing.add({1, 2});
    drawing.add();
    drawing.add({4});
    drawing.lay();
    EXPECT_EQ(drawing.overlaps(), 0);
    EXPECT_TRUE(arrange({}, {}).empty());
}

TEST(Layout, BlocksThatJoinOnlyDisplacedBranchesDoNotDrift) {
    Drawing drawing;
    int last = drawing.add();
    for (int block = 0; block < 20; ++block) {
        // As in ShuffleNet: two slices, whose bounds come from the shape.
        const int bound = drawing.add({drawing.add({last})});
        const int kept = drawing.add({last, bound});
        const int worked = drawing.add({drawing.add({last, drawing.add({bound})})});
        last = drawing.add({kept, worked});
        last = drawing.add({drawing.add({last}, 40), drawing.add({last}, 200)});
    }
    drawing.lay();
    EXPECT_EQ(drawing.at[last].y, drawing.at[0].y);
    EXPECT_EQ(drawing.overlaps(), 0);
    EXPECT_EQ(drawing.wiresThroughBoxes(), 0);
}

TEST(Layout, FourThousandResidualBlocksStayOnOneLine) {
    Drawing drawing;
    int last = drawing.add();
    for (int block = 0; block < 4000; ++block) {
        const int biased = drawing.add({last, drawing.add({}, 40)});
        last = drawing.add({drawing.add({biased}), drawing.add({biased}), last});
    }
    drawing.lay();
    EXPECT_EQ(drawing.at[last].y, drawing.at[0].y);
    EXPECT_EQ(drawing.at[last].x, 3 * 4000 * (100 + Spacing().columns));
}

}  // namespace
}  // namespace sw::layout
