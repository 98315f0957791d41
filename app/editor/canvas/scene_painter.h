#pragma once

#include "app/editor/canvas/camera.h"
#include "app/pictures/scene.h"

namespace sw::editor {

class Canvas;
class Previews;

/// The background, on the screen.
void paintGrid(QPainter& painter, const Theme& theme, const Camera& camera, QSize screen);

/// The wires and nodes in view, but for the wire into `heldWire`. The painter is in the scene's coordinates.
void paintGraph(QPainter& painter, const Canvas& canvas, const Previews& previews, Hit heldWire);

/// A glow on the node, or on the wire into the input, that would take what is being dragged.
void paintDropTarget(QPainter& painter, const Canvas& canvas, Hit target);

/// A tick or a cross on a port, for whether it would take the wire being dragged.
void paintFitMark(QPainter& painter, const Theme& theme, QPointF centre, double radius, bool fits);

}  // namespace sw::editor
