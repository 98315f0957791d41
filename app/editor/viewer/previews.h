#pragma once

#include <QTimer>

#include "app/editor/document/document.h"
#include "app/editor/document/worker.h"
#include "app/editor/viewer/preview_runner.h"

namespace sw::editor {

/// Keeps the values of the nodes on screen, and of the selected one, up to date, off the UI thread.
class Previews : public QObject {
    Q_OBJECT

public:
    /// By slot and port.
    using LitValues = std::map<std::pair<Slot, int>, LitCells>;

    explicit Previews(Document& document);
    ~Previews() override;

    BackendChoice backend() const { return backend_; }
    void setBackend(BackendChoice backend);
    /// The boxes whose thumbnails can be seen.
    void watch(std::vector<Slot> nodes);
    /// One more value to keep up to date, wherever its node is. It is let go when that node is removed.
    void pin(Source value);
    Source pinned() const { return pinned_; }

    /// For the remembered values, the previews and their thumbnails together. Only the selected and the pinned value,
    /// and the thumbnails in view, are kept beyond it. It is saved in the settings.
    void setBudget(int64_t bytes);
    int64_t budget() const { return budget_; }
    /// A value that is both remembered and on show counts twice.
    int64_t heldBytes() const;

    /// Pausing cancels the run and drops what is out of date. An edit resumes.
    void setPaused(bool paused);
    bool isPaused() const { return paused_; }
    bool isComputing() const { return running_ && !paused_; }
    /// What another worker needs to see the graph as the previews do.
    PreviewJob snapshot() const;

    /// The latest value, which stays until a newer one is ready. Null if there is none yet.
    const Preview* find(Slot slot) const;
    const Preview* findPinned() const { return find(pinnedKey); }
    const RunReport& report() const { return report_; }
    /// Whether all that is wanted is up to date.
    bool isSettled() const { return !running_ && !starter_.isActive(); }

    /// What is drawn over the previews. Empty maps take it away.
    void showLitCells(LitValues lit);
    void showGauges(std::unordered_map<Slot, Gauge> gauges);
    NodeMarks marksOf(Slot slot) const;

Q_SIGNALS:
    void updated();
    /// Any value may have changed.
    void outdated();
    void activityChanged();
    void marksChanged();

private:
    struct Entry {
        Preview preview;
        int64_t revision = 0;
        bool tensorDropped = false;
    };

    /// Stands for a slot in `entries_`, since the pinned value may be another output of the selected node.
    static constexpr Slot pinnedKey = noSlot - 1;

    void invalidate();
    /// The output that is being looked at, or else the first.
    int portOf(Slot slot) const { return slot == document_.currentBox() ? document_.currentPort() : 0; }
    Source valueOf(Slot key) const { return key == pinnedKey ? pinned_ : document_.shown().valueOf(key, portOf(key)); }
    bool isInViewer(Slot key) const { return key == pinnedKey || key == document_.currentBox(); }
    bool needsRun(Slot key) const;
    /// What is in the viewer and on screen comes first, and no more at a time than the budget holds.
    std::vector<Slot> nextBatch() const;
    void startRun();
    void finishRun(const std::vector<Slot>& nodes, int64_t revision, std::optional<PreviewOutcome> outcome);
    void keepWithinBudget();

    Document& document_;
    BackendChoice backend_;
    std::vector<Slot> watched_;
    std::unordered_map<Slot, Entry> entries_;
    Source pinned_;
    std::map<std::string, int64_t> trialSizes_;
    LitValues lit_;
    std::unordered_map<Slot, Gauge> gauges_;
    int64_t budget_;
    RunReport report_;
    /// Counts the edits that can change a value.
    int64_t revision_ = 1;
    int64_t reportRevision_ = 0;
    bool running_ = false;
    bool paused_ = false;
    std::stop_source stop_;
    QTimer starter_;
    PreviewRunner runner_;
    Worker worker_;
};

}  // namespace sw::editor
