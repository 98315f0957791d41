#pragma once

#include "app/editor/canvas/overview.h"
#include "app/editor/canvas/spatial_index.h"
#include "app/editor/document/document.h"
#include "app/pictures/frames.h"
#include "app/pictures/wire_painter.h"

namespace sw::editor {

/// What lies under a point.
struct Hit {
    enum class Part { Nothing, Body, Input, Output };

    Part part = Part::Nothing;
    Slot slot = noSlot;
    int port = 0;

    bool operator==(const Hit&) const = default;
};

/// The geometry of a document's graph, cached and indexed by place.
class Scene {
public:
    explicit Scene(const Document& document) : document_(document) { rebuild(); }

    void rebuild();
    /// Costs in proportion to the change. A node whose facts alone changed is figured again only when asked for.
    void update(const Changes& changes, const std::vector<Slot>& affected);
    void updateSelection();

    /// The slot must hold a node.
    const NodeFigure& figure(Slot slot) const;
    /// Where a node stands, without the cost of bringing its figure up to date. The height may be an earlier one.
    QRectF roughBox(Slot slot) const { return figures_[slot].box(); }
    /// Empty where the port has no wire, or its source is missing or folded.
    std::optional<WireFigure> wire(Slot slot, int port) const;

    /// From back to front, without folded constants.
    std::vector<Slot> nodesIn(const QRectF& area) const;
    /// The nodes whose incoming wires may cross the area. Wires shorter than `leastLength` may be left out.
    std::vector<Slot> wireTargetsIn(const QRectF& area, double leastLength = 0) const {
        return wires_.within(area, leastLength);
    }
    /// The inputs whose wires cross the area. If they come from several outputs, only those of the nearest.
    std::vector<Hit> wiresIn(const QRectF& area) const;
    /// A port counts as hit from up to `reach` away.
    Hit hitAt(QPointF point, double reach) const;
    QRectF boundsOf(const std::vector<Slot>& nodes) const;
    const Overview& overview() const { return overview_; }

    const std::vector<Frame>& frames() const { return frames_; }
    /// The topmost frame or note whose handle or grip is at this point, or null.
    const Frame* frameAt(QPointF point) const;

private:
    void refigure(Slot slot) const;
    void mark(Slot slot);
    void fileNode(Slot slot);
    void fileWires(Slot slot);

    const Document& document_;
    mutable std::vector<NodeFigure> figures_;
    /// By slot: whether the figure shows facts that are no longer true.
    mutable std::vector<bool> stale_;
    /// The indices leave room for any shape tag and any body, so that they do not depend on facts.
    SpatialIndex nodes_;
    SpatialIndex wires_;
    Overview overview_;
    std::set<Slot> markedSelected_;
    std::vector<Frame> frames_;
};

}  // namespace sw::editor
