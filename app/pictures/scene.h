#pragma once

#include "app/pictures/frames.h"
#include "app/pictures/overview.h"
#include "app/pictures/spatial_index.h"
#include "app/pictures/wire_painter.h"
#include "app/pictures/wire_router.h"
#include "core/outline/projection.h"

namespace sw {

/// What lies under a point.
struct Hit {
    enum class Part { Nothing, Body, Input, Output };

    Part part = Part::Nothing;
    Slot slot = noSlot;
    int port = 0;

    bool operator==(const Hit&) const = default;
};

/// The outline of a group that is unfolded in place.
struct OpenGroup {
    GroupId group = noGroup;
    Frame frame;
};

/// The geometry of what a projection shows, cached and indexed by place.
class Scene {
public:
    explicit Scene(const Projection& shown, Bodies bodies = Bodies::Thumbnails) : shown_(shown), bodies_(bodies) {
        rebuild();
    }

    const Projection& shown() const { return shown_; }

    void rebuild();
    /// Costs in proportion to the change. A node whose facts alone changed is figured again only when asked for.
    void update(const Changes& changes, const std::vector<Slot>& affected);
    /// Call it again after rebuilding. A closed group counts as selected if a node within it is.
    void select(const std::set<Slot>& selection);
    bool isSelected(Slot box) const { return selected_.contains(box); }
    /// Wires do not make way for this box, so that it can be dropped on one.
    void lift(Slot box);

    /// The slot must hold a node or a stand-in.
    const NodeFigure& figure(Slot slot) const;
    /// Where a node stands, without the cost of bringing its figure up to date. The height may be an earlier one.
    QRectF roughBox(Slot slot) const { return figures_[slot].box(); }
    /// Empty where the port has no wire, or its source is missing or folded.
    std::optional<WireFigure> wire(Slot slot, int port) const { return routedWire(slot, port, 0); }
    /// Likewise, without the cost of finding a way round boxes.
    std::optional<WireFigure> directWire(Slot slot, int port) const;
    /// Where that wire begins.
    Source originOf(Slot slot, int port) const { return shown_.originOf(shown_.inputsOf(slot)[port]); }
    WireState stateOfWire(Slot slot, int port) const;

    /// From back to front, without folded constants.
    std::vector<Slot> nodesIn(const QRectF& area) const;
    /// Likewise, but some may be only near it.
    std::vector<Slot> nodesNear(const QRectF& area) const { return nodes_.within(area); }
    /// The nodes whose incoming wires may cross the area. Wires shorter than `leastLength` may be left out.
    std::vector<Slot> wireTargetsIn(const QRectF& area, double leastLength = 0) const {
        return wires_.within(area.adjusted(0, -farthestDetour, 0, farthestDetour), leastLength);
    }
    /// The input whose wire passes nearest to the middle of the area, and any whose wires still run together with it.
    std::vector<Hit> wiresIn(const QRectF& area) const;
    /// A port counts as hit from up to `reach` away.
    Hit hitAt(QPointF point, double reach) const;
    QRectF boundsOf(const std::vector<Slot>& nodes) const;
    /// The top left corner of the first place, from `wanted` downwards, that no node takes.
    QPointF freeCorner(QRectF wanted) const;
    const Overview& overview() const { return overview_; }

    const std::vector<Frame>& frames() const { return frames_; }
    /// Outer ones first.
    const std::vector<OpenGroup>& openGroups() const { return openGroups_; }
    /// The topmost frame or note whose handle or grip is at this point, or null.
    const Frame* frameAt(QPointF point) const;

private:
    struct Route {
        std::optional<WireFigure> wire;
        bool isClearOfWires = false;
    };

    Route& routeOf(Slot slot, int port) const;
    std::optional<WireFigure> routedWire(Slot slot, int port, int depth) const;
    ObstacleFinder obstacleFinder() const;
    std::set<Slot> foldedAround(const std::vector<Slot>& touched) const;
    void refile(std::vector<Slot> touched);
    void readFrames();
    void outlineOpenGroups();
    void refigure(Slot slot) const;
    void mark(Slot slot);
    void fileNode(Slot slot);
    void fileWires(Slot slot);

    const Projection& shown_;
    Bodies bodies_;
    mutable std::vector<NodeFigure> figures_;
    /// By slot: whether the figure shows facts that are no longer true.
    mutable std::vector<bool> stale_;
    /// The indices leave room for any shape tag and any body, so that they do not depend on facts.
    SpatialIndex nodes_;
    SpatialIndex wires_;
    Overview overview_;
    std::set<Slot> selected_;
    Slot lifted_ = noSlot;
    /// By box and port. They are found when asked for, and forgotten whenever anything changes.
    mutable std::map<std::pair<Slot, int>, Route> routes_;
    std::vector<OpenGroup> openGroups_;
    std::vector<Frame> frames_;
};

}  // namespace sw
