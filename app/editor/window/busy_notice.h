#pragma once

#include "app/editor/window/file_worker.h"

namespace sw::editor {

class NoticeBoard;

/// Says what the worker is doing and offers to cancel it, whenever that takes long enough to notice.
void addBusyNotice(NoticeBoard& board, FileWorker& worker);

}  // namespace sw::editor
