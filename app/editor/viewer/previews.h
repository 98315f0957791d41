#pragma once

#include <QThreadPool>
#include <QTimer>

#include "app/editor/document/document.h"
#include "app/editor/viewer/preview_runner.h"

namespace sw::editor {

/// Keeps the values of the nodes on screen, and of the selected one, up to date, off the UI thread.
class Previews : public QObject {
    Q_OBJECT

public:
    explicit Previews(Document& document);
    ~Previews() override;

    BackendKind backend() const { return backend_; }
    void setBackend(BackendKind backend);
    /// The nodes whose thumbnails can be seen.
    void watch(std::vector<Slot> nodes);

    /// The latest value, which stays until a newer one is ready. Null if there is none yet.
    const Preview* find(Slot slot) const;
    const RunReport& report() const { return report_; }
    /// Whether all that is wanted is up to date.
    bool isSettled() const { return !running_ && !starter_.isActive(); }

Q_SIGNALS:
    void updated();

private:
    struct Entry {
        Preview preview;
        int64_t revision = 0;
        bool tensorDropped = false;
    };

    void invalidate();
    /// The output that is being looked at, or else the first.
    int portOf(Slot slot) const { return slot == document_.current() ? document_.currentPort() : 0; }
    std::vector<Slot> outdated() const;
    void startRun();
    void finishRun(const std::vector<Slot>& nodes, int64_t revision, std::optional<PreviewOutcome> outcome);
    void keepWithinBudget();

    Document& document_;
    BackendKind backend_ = BackendKind::Auto;
    std::vector<Slot> watched_;
    std::unordered_map<Slot, Entry> entries_;
    RunReport report_;
    /// Counts the edits that can change a value.
    int64_t revision_ = 1;
    int64_t reportRevision_ = 0;
    bool running_ = false;
    std::stop_source stop_;
    QTimer starter_;
    PreviewRunner runner_;
    QThreadPool worker_;
};

}  // namespace sw::editor
