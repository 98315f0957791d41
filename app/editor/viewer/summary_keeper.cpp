#include "app/editor/viewer/summary_keeper.h"

namespace sw::editor {

SummaryKeeper::SummaryKeeper(const Document& document, QObject* parent) : QObject(parent), document_(document) {
    connect(&document, &Document::opening, this, [this] {
        summary_ = ModelSummary();
        Q_EMIT updated();
        retake(0);
    });
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        // A large model waits longer, so that a run of edits has the processors to itself.
        if (changes.altersValues() || changes.extras) retake(std::min(20 + document_.model().nodeCount() / 10, 1000));
    });
}

void SummaryKeeper::retake(int delayMilliseconds) {
    const auto prepare = [this]() -> BackgroundTask::Work {
        return [this, snapshot = document_.model().snapshot(),
                extras = document_.model().extras()](const std::stop_token&) -> BackgroundTask::Delivery {
            Graph model(snapshot);
            model.apply({{Patch::SetExtras{extras}}});
            return [this, summary = ModelSummary(model)] {
                summary_ = summary;
                Q_EMIT updated();
            };
        };
    };
    task_.start("Counting…", prepare, delayMilliseconds);
}

}  // namespace sw::editor
