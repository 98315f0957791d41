#pragma once

#include "app/editor/window/main_window.h"

class QMenu;

namespace sw::editor {

/// The actions for understanding and mending a graph, and the notices on the canvas that go with them.
void fillInspectMenu(QMenu& menu, const WindowParts& parts);

/// Saving the viewer's tensor as CSV and as a picture.
void addTensorExports(QMenu& menu, const WindowParts& parts);

}  // namespace sw::editor
