#pragma once

#include "app/editor/window/main_window.h"
#include "compute/edit/steps.h"

namespace sw::editor {

class Notice;

/// Takes a step of model surgery off the UI thread, proves it on the previews' data, and says what it did.
class StepRunner : public QObject {
public:
    /// It runs on the worker, so it must own all that it reads.
    using StepMaker = std::function<surgery::Step(const Graph& model, const std::stop_token&)>;

    explicit StepRunner(const WindowParts& parts);

    /// Returns at once. `what` names the undo step.
    void start(const QString& what, StepMaker make);
    void setProving(bool isProving) { isProving_ = isProving; }

private:
    const WindowParts& parts_;
    Notice* report_;
    bool isProving_ = true;
    /// Counts the edits, and the models that were opened.
    int revision_ = 0;
};

}  // namespace sw::editor
