#pragma once

#include <QScrollArea>

#include "app/editor/viewer/explainer.h"

namespace sw::editor {

/// The direct inputs of an explained element side by side, each zoomed to its lit cells.
class ExplainedInputs : public QScrollArea {
    Q_OBJECT

public:
    explicit ExplainedInputs(const Explainer& explainer);

Q_SIGNALS:
    /// By its flat index.
    void cellChosen(const sw::Wire& value, int64_t cell);

private:
    QWidget* makeView(const Explainer::Input& input);
};

}  // namespace sw::editor
