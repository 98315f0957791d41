#pragma once

#include <QTimer>
#include <functional>
#include <stop_token>
#include "app/editor/document/worker.h"

namespace sw::editor {

/// Slow work on a thread of its own, of which only the latest counts.
class BackgroundTask : public QObject {
    Q_OBJECT

public:
    using Delivery = Worker::Delivery;
    using Work = Worker::Job;

    explicit BackgroundTask(QObject* parent);
    ~BackgroundTask() override;

    /// Cancels what went before. `prepare` takes its snapshot after the delay, so a run of edits pays for only one. It
    /// may return no work.
    void start(const QString& activity, std::function<Work()> prepare, int delayMilliseconds = 0);
    /// Nothing more is heard of the work, even if it takes a while to stop.
    void cancel();

    /// "Timing the nodes…"; empty while idle.
    const QString& activity() const { return activity_; }
    static bool allIdleIn(const QObject& root);

Q_SIGNALS:
    void activityChanged();
    void failed(const QString& reason);

private:
    void launch();
    void setActivity(const QString& activity);

    QString activity_;
    std::function<Work()> prepare_;
    std::stop_source stop_;
    QTimer delay_;
    Worker worker_;
};

}  // namespace sw::editor
