#pragma once

#include "app/editor/window/file_commands.h"

namespace sw::editor {

/// Shows, over the canvas, that another program has changed or removed the document's file.
void addDiskNotice(QWidget& canvas, Document& document, FileCommands& files);

}  // namespace sw::editor
