#include "app/editor/panels/backend_chooser.h"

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

BackendChooser::BackendChooser(Previews& previews) : previews_(previews), choices_(new QActionGroup(this)) {
    setObjectName("backend");
    setPopupMode(QToolButton::InstantPopup);
    setMenu(new QMenu("&Backend", this));
    for (const BackendKind kind : allBackendKinds) {
        QAction* action = addChoice(backendTitle(kind), kind);
        action->setShortcut(QKeySequence(QString("Alt+%1").arg(menu()->actions().size())));
    }
    setText(backendTitle(previews.backend().kind) + "…");
    connect(menu(), &QMenu::aboutToShow, this, &BackendChooser::listDevices);
    connect(&previews, &Previews::updated, this, &BackendChooser::refresh);
}

QAction* BackendChooser::addChoice(const QString& title, BackendChoice choice) {
    QAction* action = menu()->addAction(plainLabel(title), this, [this, choice] {
        previews_.setBackend(choice);
        setText(backendTitle(choice.kind) + "…");
        if (previews_.isSettled()) refresh();
    });
    action->setCheckable(true);
    action->setChecked(choice == previews_.backend());
    return choices_->addAction(action);
}

void BackendChooser::listDevices() {
    if (std::exchange(hasListedDevices_, true)) return;
    const std::vector<std::string> names = vulkanDeviceNames();
    if (names.size() < 2) return;
    const auto titleOf = [&](size_t device) { return "Vulkan on " + toQString(names[device]); };
    choices_->actions()[static_cast<int>(BackendKind::Vulkan)]->setText(plainLabel(titleOf(0)));
    QAction* last = choices_->actions().back();
    for (size_t device = 1; device < names.size(); ++device)
        menu()->insertAction(last, addChoice(titleOf(device), {BackendKind::Vulkan, device}));
}

void BackendChooser::refresh() {
    const RunReport& report = previews_.report();
    const QString device = toQString(report.device);
    QString text = report.milliseconds > 0 ? amountText(Measure::Time, report.milliseconds) + " on " : "";
    text += backendTitle(previews_.backend().kind);
    if (!report.backendFailure.empty()) text += " is not available";
    text += ": ";
    if (report.backend != previews_.backend().kind) text += backendTitle(report.backend) + ", ";
    text += fontMetrics().elidedText(device, Qt::ElideMiddle, 340);
    if (const size_t count = report.fallbacks.size(); count > 0)
        text += QString(count == 1 ? "  ·  %1 node on the CPU" : "  ·  %1 nodes on the CPU").arg(count);
    setText(plainLabel(text));
    setToolTip(plainTip("Previews run on " + device +
                        ". The time is that of their longest run since the last edit, with its planning."));
}

}  // namespace sw::editor
