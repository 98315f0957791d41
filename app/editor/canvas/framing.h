#pragma once

#include "app/editor/canvas/canvas.h"

// Frames and notes on the canvas. A frame holds whatever stands in it, so no list of members can go stale.
namespace sw::editor {

std::vector<Slot> nodesHeldBy(const Scene& scene, const Frame& frame);
/// Whether `other` is that frame, or stands in it.
bool goesWith(const Frame& other, const Frame& frame);

/// A frame around the selected nodes, or a note if there are none, with its text open for typing.
void addFrame(Canvas& canvas);
void selectNextFrame(Canvas& canvas);

/// These do nothing unless a frame or a note is selected.
void beginFrameText(Canvas& canvas);
void deleteFrame(Canvas& canvas);
void moveFrame(Canvas& canvas, QPointF shift);
void resizeFrame(Canvas& canvas, QPointF shift);

/// Selects the frame, and moves it with its contents or resizes it by its grip.
std::unique_ptr<Gesture> frameGesture(Canvas& canvas, QPointF start, const Frame& frame);

/// As `tidy`, with each frame drawn again around the nodes that it held.
void tidyWithFrames(Canvas& canvas);

}  // namespace sw::editor
