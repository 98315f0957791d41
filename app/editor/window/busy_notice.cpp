#include "app/editor/window/busy_notice.h"

#include <QPushButton>

#include "app/editor/panels/notice_board.h"

namespace sw::editor {

void addBusyNotice(NoticeBoard& board, FileWorker& worker) {
    auto* notice = new Notice("busy", "Cancel", [&worker] { worker.cancel(); });
    board.add(notice);
    QObject::connect(&worker, &FileWorker::activityChanged, notice, [notice, &worker] {
        notice->button().setVisible(worker.canCancel());
        notice->sayBusy(worker.activity());
    });
}

}  // namespace sw::editor
