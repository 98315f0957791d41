#pragma once

#include <QObject>

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>
#include "app/editor/document/worker.h"

namespace sw::editor {

/// Reads and writes files off the UI thread, one job after another.
class FileWorker : public QObject {
    Q_OBJECT

public:
    /// Given what the job threw, or else nothing.
    using Done = std::function<void(const QString& failure)>;

    FileWorker() { addQueue(); }

    /// `job` must touch nothing but what it captured. `done` runs on this thread.
    void start(const QString& activity, std::function<void()> job, Done done);
    /// Keeps the window painted, but takes no input, until the job is over. Returns its failure.
    QString finish(const QString& activity, std::function<void()> job);

    /// Nothing more is heard of the jobs so far, and later ones do not wait for them to stop.
    void cancel();
    bool canCancel() const { return !isIdle() && !finishing_; }
    /// Tells a job that starts now when it has been cancelled.
    std::stop_token stopToken() const { return stop_.get_token(); }

    bool isIdle() const { return activities_.empty(); }
    /// "Opening model.onnx…"; empty while idle.
    QString activity() const { return activities_.value(0); }

Q_SIGNALS:
    void activityChanged();

private:
    void addQueue();

    QStringList activities_;
    std::stop_source stop_;
    bool finishing_ = false;
    /// The last takes new jobs. In the others, cancelled ones run out.
    std::vector<std::unique_ptr<Worker>> queues_;
};

}  // namespace sw::editor
