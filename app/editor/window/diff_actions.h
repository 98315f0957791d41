#pragma once

#include "app/editor/window/main_window.h"

class QMenu;

namespace sw::editor {

/// Showing how the open model differs from another, and going from one difference to the next.
void addDiffActions(QMenu& menu, const WindowParts& parts);

}  // namespace sw::editor
