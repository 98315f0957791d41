#pragma once

#include "app/editor/canvas/canvas.h"

// What the keyboard does on the canvas, where the pointer would do otherwise.
namespace sw::editor {

/// Selects the nearest node in a direction such as (1, 0), preferring one that is wired to the selected node.
void selectNeighbour(Canvas& canvas, QPointF direction);

/// Of nodes, or of a frame with its contents.
void nudgeSelection(Canvas& canvas, QPointF direction);

enum class OnLeaving { Commit, Cancel };

/// Opens a line of text at the top of `place` in the scene. If `commit` throws Error, the field stays and says why.
void openField(Canvas& canvas, const QRectF& place, const QString& text,
               const std::function<void(const QString&)>& commit, OnLeaving leaving = OnLeaving::Commit);

/// Opens a field at an input of a node, for numbers or the name of another node.
void beginPortEntry(Canvas& canvas, Slot node, int port);

/// Opens a field over the selected node's name.
void beginRename(Canvas& canvas);

}  // namespace sw::editor
