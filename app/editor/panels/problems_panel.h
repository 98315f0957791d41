#pragma once

#include <QWidget>

#include "app/editor/viewer/background_task.h"
#include "app/editor/viewer/previews.h"
#include "core/infer/fixes.h"

class QLabel;
class QListWidget;

namespace sw::editor {

/// Every problem of the graph in the terminal's words, with its fixes, followed by what the last run had to report.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    enum class Kind { Error, Warning, Note };

    ProblemsPanel(Document& document, Previews& previews);

    /// Of the selected node's problems if it has any, and else of the first that has one. It waits for them if need be.
    void applyFirstFix();
    /// Whether there is any error or warning.
    bool needsAttention() const { return gravest_ != Kind::Note; }
    Kind gravest() const { return gravest_; }
    /// "1 error, 2 warnings"; empty if there are none, and no notes either.
    const QString& counts() const { return counts_; }

Q_SIGNALS:
    void nodeChosen(const sw::UsePath& uses, const std::string& id);
    void listChanged();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Entry {
        Kind kind = Kind::Error;
        Slot slot = noSlot;
        std::string text;
        /// Empty for what only a run reports.
        std::optional<Problem> problem;

        bool operator==(const Entry&) const = default;
    };

    struct Lead {
        UsePath uses;
        std::string id;
        std::string path;

        bool operator==(const Lead&) const = default;
    };

    /// What takes a walk through the graph to find.
    struct Advice {
        std::string text;
        /// Where the sizes come from, or the fault inside.
        std::vector<Lead> origins;
        std::vector<Fix> fixes;
    };

    static Advice adviceFor(Graph& graph, Inference& inference, const Place& place, const Problem& problem);
    void choose(Slot slot);
    /// Into its block, if it lies in one.
    void goToFault(const Entry& entry);

    void track(const std::vector<Slot>& nodes);
    std::vector<Entry> collect() const;
    void refresh();
    void relist();
    /// Soon, on the worker, for the problems in view that have none.
    void seekAdvice();
    BackgroundTask::Work adviceWork(const std::vector<int>& rows, const std::function<void()>& then = {});
    void showAdvice(int row, Advice advice);
    void apply(Slot slot, Fix fix);

    Document& document_;
    Previews& previews_;
    std::set<Slot> faulty_;
    std::vector<Entry> entries_;
    /// By row. Any edit of a node makes it void.
    std::map<int, Advice> advice_;
    Kind gravest_ = Kind::Note;
    QString counts_;
    QLabel* summary_;
    QListWidget* list_;
    BackgroundTask task_{this};
};

}  // namespace sw::editor
