#pragma once

#include "app/editor/canvas/canvas.h"

// A selected frame is copied with all that stands in it, and selected nodes with each frame that holds no others.
namespace sw::editor {

void copySelected(Canvas& canvas);
void cutSelected(Canvas& canvas);
/// Below the originals.
void duplicateSelected(Canvas& canvas);

}  // namespace sw::editor
