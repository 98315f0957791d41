#pragma once

#include "app/editor/canvas/spatial_index.h"
#include "app/editor/document/document.h"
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
    /// Costs in proportion to the change.
    void update(const Changes& changes, const std::vector<Slot>& affected);

    /// The slot must hold a node.
    const NodeFigure& figure(Slot slot) const { return figures_[slot]; }
    /// Empty where the port has no wire, or its source is missing or folded.
    std::optional<WireFigure> wire(Slot slot, int port) const;

    /// From back to front, without folded constants.
    std::vector<Slot> nodesIn(const QRectF& area) const { return nodes_.within(area); }
    /// The nodes whose incoming wires may cross the area.
    std::vector<Slot> wireTargetsIn(const QRectF& area) const { return wires_.within(area); }
    /// The inputs whose wires cross the area. If they come from several outputs, only those of the nearest.
    std::vector<Hit> wiresIn(const QRectF& area) const;
    /// A port counts as hit from up to `reach` away.
    Hit hitAt(QPointF point, double reach) const;
    QRectF boundsOf(const std::vector<Slot>& nodes) const;

private:
    void refigure(Slot slot);
    void fileNode(Slot slot);
    void fileWires(Slot slot);

    const Document& document_;
    std::vector<NodeFigure> figures_;
    SpatialIndex nodes_;
    SpatialIndex wires_;
};

}  // namespace sw::editor
