#pragma once

#include "app/editor/canvas/canvas.h"

namespace sw::editor {

/// Opens a search among the graph's nodes. Each word must occur in a node's id, its operator, or one of its attributes
/// written as `name=value`.
void beginFind(Canvas& canvas);

}  // namespace sw::editor
