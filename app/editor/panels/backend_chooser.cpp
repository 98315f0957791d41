#include "app/editor/panels/backend_chooser.h"

#include <QActionGroup>
#include <QMenu>

#include "app/editor/viewer/measures.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

QString backendTitle(BackendKind kind) {
    const QString name = toQString(toString(kind));
    return kind == BackendKind::Cpu ? name.toUpper() : name.front().toUpper() + name.sliced(1);
}

}  // namespace

BackendChooser::BackendChooser(Previews& previews) : previews_(previews) {
    setObjectName("backend");
    setPopupMode(QToolButton::InstantPopup);
    setMenu(new QMenu("&Backend", this));
    auto* group = new QActionGroup(this);
    for (const BackendKind kind : allBackendKinds) {
        QAction* action = menu()->addAction(backendTitle(kind), this, [this, kind] {
            previews_.setBackend(kind);
            setText(backendTitle(kind) + "…");
            if (previews_.isSettled()) refresh();
        });
        action->setShortcut(QKeySequence(QString("Alt+%1").arg(menu()->actions().size())));
        action->setCheckable(true);
        action->setChecked(kind == previews.backend());
        group->addAction(action);
    }
    setText(backendTitle(previews.backend()) + "…");
    connect(&previews, &Previews::updated, this, &BackendChooser::refresh);
}

void BackendChooser::refresh() {
    const RunReport& report = previews_.report();
    const QString device = toQString(report.device);
    QString text = report.milliseconds > 0 ? amountText(Measure::Time, report.milliseconds) + " on " : "";
    text += backendTitle(previews_.backend());
    if (!report.backendFailure.empty()) text += " is not available";
    text += ": ";
    if (report.backend != previews_.backend()) text += backendTitle(report.backend) + ", ";
    text += fontMetrics().elidedText(device, Qt::ElideMiddle, 340);
    if (const size_t count = report.fallbacks.size(); count > 0)
        text += QString(count == 1 ? "  ·  %1 node on the CPU" : "  ·  %1 nodes on the CPU").arg(count);
    setText(plainLabel(text));
    setToolTip(plainTip("Previews run on " + device +
                        ". The time is that of their longest run since the last edit, with its planning."));
}

}  // namespace sw::editor
