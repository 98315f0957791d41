#pragma once

#include "app/editor/document/facts_shown.h"
#include "app/editor/viewer/background_task.h"

namespace sw::editor {

/// Keeps the model's summary up to date, off the UI thread.
class SummaryKeeper : public QObject {
    Q_OBJECT

public:
    SummaryKeeper(const Document& document, QObject* parent);

    const ModelSummary& summary() const { return summary_; }

Q_SIGNALS:
    void updated();

private:
    void retake(int delayMilliseconds);

    const Document& document_;
    ModelSummary summary_;
    BackgroundTask task_{this};
};

}  // namespace sw::editor
