#pragma once

#include "app/editor/window/file_worker.h"

class QWidget;

namespace sw::editor {

/// Says in a corner of `canvas` what the worker is doing, whenever that takes long enough to notice.
void addBusyNotice(QWidget& canvas, FileWorker& worker);

}  // namespace sw::editor
