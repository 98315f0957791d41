#pragma once

#include "app/editor/viewer/background_task.h"
#include "app/editor/viewer/previews.h"
#include "compute/session/explain.h"

namespace sw::editor {

/// The cells of one value that an element comes from. It keeps the whole explanation alive.
using SharedCells = std::shared_ptr<const Explanation::Cells>;

/// Finds out where one element comes from, and lights that on the canvas until the graph changes.
class Explainer : public QObject {
    Q_OBJECT

public:
    /// A direct input of the explained node, with cells that count.
    struct Input {
        Preview preview;
        SharedCells cells;
    };

    Explainer(Document& document, Previews& previews, QObject* parent);

    void explain(const Wire& value, int64_t cell);
    void clear();

    BackgroundTask& task() { return task_; }
    bool isActive() const { return !text_.isEmpty() || !task_.activity().isEmpty(); }
    /// The arithmetic, or why there is none.
    const QString& text() const { return text_; }
    bool isAbout(const Wire& value) const { return explanation_ && explanation_->cells.front().value == value; }
    const std::vector<Input>& inputs() const { return inputs_; }
    /// Null if none of its cells counts.
    SharedCells cellsOf(const Wire& value) const;

Q_SIGNALS:
    void changed();

private:
    struct Findings;

    static Findings study(Session& session, const Graph& graph, Request request, const Wire& value, int64_t cell,
                          const std::stop_token& stop);
    void adopt(Findings& findings);

    Document& document_;
    Previews& previews_;
    std::shared_ptr<const Explanation> explanation_;
    std::vector<Input> inputs_;
    QString text_;
    BackgroundTask task_{this};
};

/// "9 cells", "all 27 cells".
QString litCountText(const Explanation::Cells& cells);

}  // namespace sw::editor
