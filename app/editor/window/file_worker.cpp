#include "app/editor/window/file_worker.h"

#include <QEventLoop>
#include <QScopedValueRollback>
#include <utility>

namespace sw::editor {

void FileWorker::start(const QString& activity, std::function<void()> job, Done done) {
    activities_ << activity;
    Q_EMIT activityChanged();
    const auto finish = [this, done = std::move(done), stop = stopToken()](const QString& failure) {
        if (stop.stop_requested()) return;
        activities_.pop_front();
        Q_EMIT activityChanged();
        done(failure);
    };
    queues_.back()->post(
        [job = std::move(job), finish](const std::stop_token&) -> Worker::Delivery {
            job();
            return [finish] { finish({}); };
        },
        stopToken(), finish);
}

QString FileWorker::finish(const QString& activity, std::function<void()> job) {
    const QScopedValueRollback finishing(finishing_, true);
    std::optional<QString> outcome;
    start(activity, std::move(job), [&outcome](const QString& failure) { outcome = failure; });
    while (!outcome) QEventLoop().processEvents(QEventLoop::ExcludeUserInputEvents | QEventLoop::WaitForMoreEvents);
    return *outcome;
}

void FileWorker::cancel() {
    if (!canCancel()) return;
    std::exchange(stop_, {}).request_stop();
    addQueue();
    activities_.clear();
    Q_EMIT activityChanged();
}

void FileWorker::addQueue() {
    std::erase_if(queues_, [](const auto& queue) { return !queue->isBusy(); });
    queues_.push_back(std::make_unique<Worker>());
}

}  // namespace sw::editor
