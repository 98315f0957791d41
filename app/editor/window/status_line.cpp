#include "app/editor/window/status_line.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/summary_keeper.h"
#include "app/editor/widgets/widgets.h"
#include "app/editor/window/main_window.h"
#include "app/editor/window/workspace.h"
#include "app/pictures/qt_text.h"
#include "core/infer/costs.h"

namespace sw::editor {

QWidget* makeStatusLine(const WindowParts& parts, QWidget* backendChooser) {
    auto* line = new QWidget;
    line->setObjectName("status");
    QPushButton* problems = makeButton({}, "quiet");
    problems->setObjectName("problem count");
    problems->setToolTip("Show or hide the problems (Ctrl+J)");
    QLabel* size = makeLabel({}, "caption");
    size->setObjectName("model size");
    QLabel* sample = makeLabel("sample data", "caption");
    sample->setObjectName("sample data");
    sample->setToolTip("Some inputs have no data of their own. Drop a picture or an array on one.");
    auto* row = new QHBoxLayout(line);
    row->setContentsMargins(10, 1, 6, 0);
    row->setSpacing(20);
    for (QWidget* part : std::array<QWidget*, 3>{problems, size, sample}) row->addWidget(part);
    row->addStretch();
    row->addWidget(backendChooser);

    const auto show = [=, &parts] {
        const ProblemsPanel& panel = *parts.problems;
        const QString notes = panel.counts().isEmpty() ? "" : ", " + panel.counts();
        problems->setText(panel.needsAttention() ? panel.counts() : "✓ no problems" + notes);
        setRole(*problems, panel.gravest() == ProblemsPanel::Kind::Error ? "error"
                           : panel.needsAttention()                      ? "warning"
                                                                         : "quiet");
        const ModelSummary& summary = parts.summary->summary();
        QStringList sizes;
        if (!summary.overview.empty() && summary.parameters.isNumber())
            sizes << toQString(briefCount(summary.parameters)) + " parameters";
        if (!summary.overview.empty() && summary.arithmetic.isNumber()) sizes << arithmeticText(summary.arithmetic);
        size->setText(sizes.join("      "));
        sample->setVisible(parts.previews.report().usesSampleData);
    };
    QObject::connect(parts.problems, &ProblemsPanel::listChanged, line, show);
    QObject::connect(parts.summary, &SummaryKeeper::updated, line, show);
    QObject::connect(&parts.previews, &Previews::updated, line, show);
    QObject::connect(problems, &QPushButton::clicked, line,
                     [&parts] { parts.workspace->toggle(Workspace::Panel::Problems); });
    show();
    return line;
}

}  // namespace sw::editor
