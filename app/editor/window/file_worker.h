#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>

namespace sw::editor {

/// Reads and writes files off the UI thread, one job after another.
class FileWorker : public QObject {
    Q_OBJECT

public:
    /// Given what the job threw, or else nothing.
    using Done = std::function<void(const QString& failure)>;

    FileWorker() { pool_.setMaxThreadCount(1); }

    /// `job` must touch nothing but what it captured. `done` runs on this thread.
    void start(const QString& activity, std::function<void()> job, Done done);
    /// Keeps the window painted, but takes no input, until the job is over. Returns its failure.
    QString finish(const QString& activity, std::function<void()> job);

    bool isIdle() const { return activities_.empty(); }
    /// "Opening model.onnx…"; empty while idle.
    QString activity() const { return activities_.value(0); }

Q_SIGNALS:
    void activityChanged();

private:
    QStringList activities_;
    QThreadPool pool_;
};

}  // namespace sw::editor
