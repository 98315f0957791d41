#include "core/layout/layout.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>

#include "core/layout/column.h"
#include "core/layout/layers.h"
#include "core/layout/wrapping.h"

namespace sw::layout {
namespace {

/// The level run that the long wires from one port share.
struct Lane {
    double y = 0;
    int rank = 0;
};

struct Column {
    std::vector<int> boxes;
    /// The lanes for which this is the leftmost and the rightmost column crossed.
    std::vector<Lane> firstFor;
    std::vector<Lane> lastFor;
};

/// Places one connected part: its trunk from left to right, then its tributaries from right to left.
class PartPlacer {
public:
    PartPlacer(const std::vector<Box>& boxes, const std::vector<Link>& links, const Layers& layers,
               const Spacing& spacing, std::vector<Point>& corners)
        : boxes_(boxes), links_(links), layers_(layers), spacing_(spacing), corners_(corners) {}

    void place(const std::vector<int>& part) {
        columns_.clear();
        for (const int box : part) {
            const size_t column = vertex(box).column;
            if (column >= columns_.size()) columns_.resize(column + 1);
            columns_[column].boxes.push_back(box);
        }
        placeTrunk();
        placeTributaries();
        double x = 0;
        for (const Column& column : columns_) {
            double width = 0;
            for (const int box : column.boxes) {
                corners_[box].x = x;
                width = std::max(width, boxes_[box].width);
            }
            if (!column.boxes.empty()) x += width + spacing_.columns;
        }
    }

private:
    const Layers::Vertex& vertex(int box) const { return layers_.vertices[box]; }
    Wish wish(int box, double top) const { return {box, top, boxes_[box].height, vertex(box).rank}; }

    void placeTrunk() {
        double level = 0;
        std::optional<double> waistLevel;
        for (Column& column : columns_) {
            for (const Lane& lane : column.firstFor) obstacles_[lane.y] = {lane.y, lane.rank};
            std::vector<Wish> fed;
            std::vector<Wish> sources;
            for (const int box : column.boxes) {
                if (vertex(box).tributary) continue;
                if (vertex(box).in.empty())
                    sources.push_back(wish(box, level));
                else
                    fed.push_back(wish(box, levelWithSources(box)));
            }
            // Wherever everything passes through one box, the line is taken up again, so that no drift adds up.
            if (fed.size() + sources.size() == 1 && obstacles_.empty()) {
                double& top = (fed.empty() ? sources : fed).front().top;
                top = waistLevel.emplace(waistLevel.value_or(top));
            }
            // A source has no line to keep straight, so it takes what room is left.
            occupy(fed);
            occupy(sources);
            if (!fed.empty()) level = fed.back().top;
            for (const int box : column.boxes) {
                if (vertex(box).tributary) continue;
                obstacles_.erase(corners_[box].y);
                openLanes(box);
            }
            for (const Lane& lane : column.lastFor) obstacles_.erase(lane.y);
        }
    }

    void placeTributaries() {
        for (const Column& column : std::views::reverse(columns_)) {
            for (const Lane& lane : column.lastFor) obstacles_[lane.y] = {lane.y, lane.rank};
            std::vector<Wish> wishes;
            for (const int box : column.boxes) {
                if (vertex(box).tributary)
                    wishes.push_back(wish(box, corners_[links_[vertex(box).out.front()].to].y));
                else
                    block(box);
            }
            occupy(wishes);
            for (const int box : column.boxes) obstacles_.erase(corners_[box].y);
            for (const Lane& lane : column.firstFor) obstacles_.erase(lane.y);
        }
    }

    /// In line with the sources that are furthest back, so that a chain of residual blocks does not drift.
    double levelWithSources(int box) const {
        std::pair best(true, std::numeric_limits<int>::max());
        double sum = 0;
        int count = 0;
        for (const int link : vertex(box).in) {
            const int source = links_[link].from;
            if (vertex(source).tributary) continue;
            const bool isLateSource = vertex(source).in.empty() && vertex(source).column > 0;
            const std::pair key(isLateSource, vertex(source).column);
            if (key > best) continue;
            if (key < best) sum = count = 0;
            best = key;
            sum += corners_[source].y;
            ++count;
        }
        return sum / count;
    }

    void block(int box) { obstacles_[corners_[box].y] = {corners_[box].y + boxes_[box].height, vertex(box).rank}; }

    void occupy(std::vector<Wish>& wishes) {
        settle(wishes, obstacles_, spacing_.rows);
        for (const Wish& settled : wishes) {
            corners_[settled.box].y = settled.top;
            block(settled.box);
        }
    }

    void openLanes(int box) {
        const auto reach = [&](int link) { return vertex(links_[link].to).column; };
        std::map<double, int> longestByDrop;
        for (const int link : vertex(box).out) {
            int& longest = longestByDrop.try_emplace(links_[link].drop, link).first->second;
            if (reach(link) > reach(longest)) longest = link;
        }
        const int first = vertex(box).column + 1;
        for (const auto& [drop, link] : longestByDrop) {
            if (reach(link) == first) continue;
            const Lane lane{corners_[box].y + drop, layers_.linkRanks[link]};
            columns_[first].firstFor.push_back(lane);
            columns_[reach(link) - 1].lastFor.push_back(lane);
        }
    }

    const std::vector<Box>& boxes_;
    const std::vector<Link>& links_;
    const Layers& layers_;
    Spacing spacing_;
    std::vector<Point>& corners_;
    std::vector<Column> columns_;
    Obstacles obstacles_;
};

}  // namespace

std::vector<Point> arrange(const std::vector<Box>& boxes, const std::vector<Link>& links, const Spacing& spacing,
                           double aspect) {
    const Layers layers = layersOf(static_cast<int>(boxes.size()), links);
    std::vector<Point> corners(boxes.size());
    PartPlacer placer(boxes, links, layers, spacing, corners);
    double nextTop = 0;
    for (const std::vector<int>& part : layers.parts) {
        placer.place(part);
        if (aspect > 0) wrapPart(part, {boxes, links, layers, spacing}, aspect, corners);
        double top = std::numeric_limits<double>::infinity();
        for (const int box : part) top = std::min(top, corners[box].y);
        const double shift = nextTop - top;
        for (const int box : part) {
            corners[box].y += shift;
            nextTop = std::max(nextTop, corners[box].y + boxes[box].height + 2 * spacing.rows);
        }
    }
    return corners;
}

}  // namespace sw::layout
