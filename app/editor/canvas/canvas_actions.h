#pragma once

class QMenu;

namespace sw::editor {

class Canvas;

/// Joining, bypassing, cutting, frames and finding.
void addCanvasEditActions(QMenu& menu, Canvas& canvas);
/// Panning by keys, and the minimap.
void addCanvasViewActions(QMenu& menu, Canvas& canvas);

}  // namespace sw::editor
