#include "app/pictures/arrange_nodes.h"

#include "app/pictures/frames.h"
#include "app/pictures/wire_painter.h"
#include "core/layout/layout.h"
#include "core/outline/projection.h"

#include <algorithm>
#include <cmath>

namespace sw {
namespace {

struct Arranged {
    std::vector<std::pair<Slot, QPointF>> corners;
    QSizeF size;
};

class Arranger {
public:
    Arranger(const Projection& shown, Bodies bodies)
        : shown_(shown), bodies_(bodies), partOf_(shown.graph().slotCount(), -1) {}

    /// Each unfolded group directly in `level` is laid out first, and then counts as one box.
    Arranged arrange(const std::vector<Slot>& boxes, GroupId level) {
        std::vector<Arranged> parts;
        std::map<GroupId, std::vector<Slot>> unfolded;
        for (const Slot box : boxes) {
            if (const GroupId group = unfoldedAround(box, level); group != noGroup)
                unfolded[group].push_back(box);
            else
                parts.push_back({{{box, QPointF()}}, sizeOf(box)});
        }
        for (const auto& [group, members] : unfolded) parts.push_back(framed(arrange(members, group)));
        std::vector<layout::Box> sizes;
        sizes.reserve(parts.size());
        for (const Arranged& part : parts) sizes.push_back({part.size.width(), part.size.height()});
        const std::vector<layout::Point> corners =
            layout::arrange(sizes, linksAmong(parts), {.columns = wireBendWidth, .rows = 32}, usualAspect);
        Arranged whole;
        for (size_t k = 0; k < parts.size(); ++k) {
            const QPointF corner(corners[k].x, corners[k].y);
            for (const auto& [box, within] : parts[k].corners) whole.corners.emplace_back(box, corner + within);
            whole.size = whole.size.expandedTo(QSizeF(corner.x(), corner.y()) + parts[k].size);
        }
        return whole;
    }

private:
    GroupId unfoldedAround(Slot box, GroupId level) const {
        GroupId group = shown_.groupAround(box);
        if (group == noGroup || group == level) return noGroup;
        while (shown_.outline()[group].parent != level) group = shown_.outline()[group].parent;
        return group;
    }

    QSizeF sizeOf(Slot box) const {
        // A node whose shape is not known yet will want a tag once it is repaired.
        constexpr double roomForUnknownTag = 80;
        const NodeFigure figure = figureOf(shown_, box, bodies_);
        const bool lacksTag =
            figure.look == NodeFigure::Look::Node && !figure.outputs.empty() && figure.tagAt(0).isEmpty();
        // What is folded into the wire has a badge on it.
        constexpr double roomForBadge = 36;
        const bool hasBadge =
            !shown_.standIn(box) && std::ranges::any_of(shown_.graph().consumers(box), [&](Slot reader) {
                return shown_.isFolded(reader) && !shown_.isRow(reader);
            });
        return {figure.bounds().right() - figure.corner.x() +
                    (lacksTag   ? roomForUnknownTag
                     : hasBadge ? roomForBadge
                                : 0),
                figure.box().height()};
    }

    static Arranged framed(Arranged part) {
        const QRectF frame = frameAround(QRectF({}, part.size).adjusted(-8, -8, 0, 8));
        for (auto& entry : part.corners) entry.second -= frame.topLeft();
        part.size = frame.size();
        return part;
    }

    std::vector<layout::Link> linksAmong(const std::vector<Arranged>& parts) {
        const auto number = [&](bool isSet) {
            for (int k = 0; k < std::ssize(parts); ++k)
                for (const auto& entry : parts[k].corners) partOf_[entry.first] = isSet ? k : -1;
        };
        number(true);
        std::vector<layout::Link> links;
        for (int to = 0; to < std::ssize(parts); ++to) {
            for (const auto& entry : parts[to].corners) {
                for (const Source value : shown_.inputsOf(entry.first)) {
                    const Source origin = shown_.originOf(value);
                    const int from = origin.slot == noSlot ? -1 : partOf_[origin.slot];
                    if (from < 0 || from == to) continue;
                    const double top =
                        std::ranges::find(parts[from].corners, origin.slot, &std::pair<Slot, QPointF>::first)
                            ->second.y();
                    links.push_back(
                        {from, to,
                         std::clamp(top + NodeFigure().outputAt(origin.port).y(), 1.0, parts[from].size.height())});
                }
            }
        }
        number(false);
        return links;
    }

    const Projection& shown_;
    Bodies bodies_;
    /// By slot, while links are being found.
    std::vector<int> partOf_;
};

}  // namespace

Arrangement arrangeBoxes(const Projection& shown, const std::vector<Slot>& boxes, Position origin, Bodies bodies) {
    const Arranged whole = Arranger(shown, bodies).arrange(boxes, shown.view().group);
    Arrangement arrangement{{}, whole.size};
    for (const auto& [box, corner] : whole.corners)
        arrangement.patch.place(shown.graph().idOf(box),
                                Position{std::round(origin.x + corner.x()), std::round(origin.y + corner.y())});
    return arrangement;
}

Patch arrangeUnplaced(const Projection& shown, Bodies bodies) {
    std::vector<Slot> boxes = shown.boxes();
    const auto placed = std::ranges::stable_partition(boxes, [&](Slot box) { return !shown.graph().position(box); });
    if (placed.begin() == boxes.begin()) return {};
    QRectF taken;
    for (const Slot box : placed) taken |= figureOf(shown, box).box();
    boxes.erase(placed.begin(), placed.end());
    return arrangeBoxes(shown, boxes, taken.isNull() ? Position{} : Position{taken.left(), taken.bottom() + 60}, bodies)
        .patch;
}

}  // namespace sw
