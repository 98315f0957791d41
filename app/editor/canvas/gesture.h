#pragma once

#include <QPointF>
#include <memory>

#include "app/pictures/scene.h"

class QPainter;

namespace sw::editor {

class Canvas;

/// What the pointer does between a press and its release. Points are on the screen.
class Gesture {
public:
    virtual ~Gesture() = default;

    virtual void move(QPointF point) = 0;
    virtual void finish() {}
    virtual void cancel() {}
    /// Over the graph, in the scene's coordinates.
    virtual void paint(QPainter&) const {}
    /// The input whose wire the gesture holds, and draws itself.
    virtual Hit heldWire() const { return {}; }
};

std::unique_ptr<Gesture> panGesture(Canvas& canvas, QPointF start);
/// Selects the node, or with `extend` adds it to the selection or takes it out, and then moves the selection.
std::unique_ptr<Gesture> moveGesture(Canvas& canvas, QPointF start, Slot node, bool extend);
/// The rubber band.
std::unique_ptr<Gesture> bandGesture(Canvas& canvas, QPointF start, bool extend);
/// Draws a new wire from a port, or picks up the one that is plugged into it.
std::unique_ptr<Gesture> wireGesture(Canvas& canvas, QPointF start, Hit port);
/// Cuts the wires that the pointer crosses.
std::unique_ptr<Gesture> cutGesture(Canvas& canvas, QPointF start);

/// Whether the pointer has moved too far for a click.
inline bool isDrag(QPointF start, QPointF point) {
    return (point - start).manhattanLength() > 4;
}

}  // namespace sw::editor
