#pragma once

#include "app/editor/canvas/canvas.h"

namespace sw::editor {

/// Opens a search among the model's groups and nodes, which leads to what is chosen.
void beginFind(Canvas& canvas);

}  // namespace sw::editor
