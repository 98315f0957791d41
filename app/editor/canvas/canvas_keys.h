#pragma once

#include "app/editor/canvas/canvas.h"

// What the keyboard does on the canvas, where the pointer would do otherwise.
namespace sw::editor {

/// Selects the nearest node in a direction such as (1, 0), preferring one that is wired to the selected node.
void selectNeighbour(Canvas& canvas, QPointF direction);

void nudgeSelection(Canvas& canvas, QPointF direction);

/// Opens a field over the selected node's name.
void beginRename(Canvas& canvas);

}  // namespace sw::editor
