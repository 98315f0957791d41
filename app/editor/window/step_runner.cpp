#include "app/editor/window/step_runner.h"

#include <QTimer>

#include "app/editor/canvas/canvas.h"
#include "app/editor/document/surgery_selection.h"
#include "app/editor/panels/notice_board.h"
#include "app/pictures/qt_text.h"
#include "compute/edit/proof.h"

namespace sw::editor {
namespace {

struct TakenStep {
    Patch patch;
    QString report;
};

QString asSentence(const std::string& text) {
    const QString words = toQString(text);
    return words.front().toUpper() + words.sliced(1) + (words.endsWith('.') ? "" : ".");
}

TakenStep takeStep(const Graph& model, const StepRunner::StepMaker& make, const std::optional<PreviewJob>& data,
                   const std::stop_token& stop) {
    surgery::Step step = make(model, stop);
    Graph edited = model;
    edited.apply(step.patch);
    QStringList sentences{asSentence(step.summary)};
    if (data && step.claim != surgery::Claim::Nothing)
        PreviewRunner().study(*data, [&](Session&, const Graph&, const Request& request) {
            sentences << asSentence(surgery::prove(model, edited, step.claim, request, stop).report);
        });
    for (const std::string& note : step.notes) sentences << asSentence(note);
    return {withLayoutAfterStep(edited, std::move(step.patch)), sentences.join(' ')};
}

}  // namespace

StepRunner::StepRunner(const WindowParts& parts)
    : QObject(parts.canvas), parts_(parts), report_(new Notice("step", "Close", [this] { report_->say({}); })) {
    parts.notices->add(report_);
    const auto outdate = [this] {
        ++revision_;
        report_->say({});
    };
    connect(&parts.document, &Document::opening, this, outdate);
    connect(&parts.document, &Document::changed, this, outdate);
}

void StepRunner::start(const QString& what, StepMaker make) {
    PreviewJob data = parts_.previews.snapshot();
    data.uses.clear();
    const auto taken = std::make_shared<TakenStep>();
    FileWorker& worker = parts_.files.worker();
    worker.start(
        what + "…",
        [taken, make = std::move(make), model = parts_.document.model(),
         data = isProving_ ? std::optional(data) : std::nullopt,
         stop = worker.stopToken()] { *taken = takeStep(model, make, data, stop); },
        [this, taken, what, asked = revision_](const QString& failure) {
            if (!failure.isEmpty() || asked != revision_) {
                parts_.files.showFailure("Nothing was changed. " +
                                         asSentence(failure.isEmpty()
                                                        ? "the model was edited meanwhile, so take the step again"
                                                        : failure.toStdString()));
                return;
            }
            const bool changes = !taken->patch.empty();
            parts_.document.restructure(what, std::move(taken->patch));
            report_->say(taken->report);
            // Once the report has taken its room.
            if (changes) QTimer::singleShot(0, parts_.canvas, &Canvas::fitEverything);
        });
}

}  // namespace sw::editor
