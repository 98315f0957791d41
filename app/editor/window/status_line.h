#pragma once

class QWidget;

namespace sw::editor {

struct WindowParts;

/// The window's last row: the problems, the model's size, and where and how fast the previews run.
QWidget* makeStatusLine(const WindowParts& parts, QWidget* backendChooser);

}  // namespace sw::editor
