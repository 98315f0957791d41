#pragma once

#include "app/editor/window/main_window.h"

namespace sw::editor {

/// Fills the window's menu bar and the canvas's context menu. Every action and key of the editor is defined here.
void addMenus(QMainWindow& window, const WindowParts& parts);

}  // namespace sw::editor
