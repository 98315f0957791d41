#pragma once

#include "app/editor/window/file_commands.h"

namespace sw::editor {

class NoticeBoard;

/// Shows that another program has changed or removed the document's file.
void addDiskNotice(NoticeBoard& board, Document& document, FileCommands& files);

}  // namespace sw::editor
