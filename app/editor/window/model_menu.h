#pragma once

#include "app/editor/window/main_window.h"

class QMenu;

namespace sw::editor {

/// The steps of `shapewire edit`, selecting for them, and the differences of two models.
void fillModelMenu(QMenu& menu, const WindowParts& parts);

}  // namespace sw::editor
