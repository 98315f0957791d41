#include "app/editor/window/busy_notice.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>

#include "app/editor/panels/widgets.h"

namespace sw::editor {

void addBusyNotice(QWidget& canvas, FileWorker& worker) {
    auto* notice = new QFrame(&canvas);
    notice->setObjectName("busy");
    notice->move(12, 12);
    notice->hide();
    QLabel* label = makeLabel({});
    auto* bar = new QProgressBar;
    bar->setRange(0, 0);
    QVBoxLayout* column = makePanelLayout(notice);
    column->setSizeConstraint(QLayout::SetFixedSize);
    column->addWidget(label);
    column->addWidget(bar);
    QObject::connect(&worker, &FileWorker::activityChanged, notice, [notice, label, &worker] {
        label->setText(worker.activity());
        if (worker.isIdle()) notice->hide();
        QTimer::singleShot(150, notice, [notice, &worker] { notice->setVisible(!worker.isIdle()); });
    });
}

}  // namespace sw::editor
