#pragma once

#include <vector>

#include "core/graph/graph.h"

class QPainter;

namespace sw::editor {

class Canvas;

/// Names at a size that can be read, for as many boxes as there is room for, when the boxes are too small to hold them.
/// If `inView` is empty or a crowd, boxes are picked at even distances.
void paintDistantNames(QPainter& painter, const Canvas& canvas, std::vector<Slot> inView);

}  // namespace sw::editor
