#include "app/editor/window/file_worker.h"

#include <QEventLoop>
#include <QScopedValueRollback>

namespace sw::editor {

void FileWorker::start(const QString& activity, std::function<void()> job, Done done) {
    activities_ << activity;
    Q_EMIT activityChanged();
    queues_.back()->start([this, job = std::move(job), done = std::move(done), stop = stopToken()] {
        QString failure;
        try {
            if (!stop.stop_requested()) job();
        } catch (const std::bad_alloc&) {
            failure = "There is not enough memory for this file.";
        } catch (const std::exception& error) {
            failure = error.what();
        }
        QMetaObject::invokeMethod(this, [this, done, failure, stop] {
            if (stop.stop_requested()) return;
            activities_.pop_front();
            Q_EMIT activityChanged();
            done(failure);
        });
    });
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
    std::erase_if(queues_, [](const auto& queue) { return queue->activeThreadCount() == 0; });
    queues_.emplace_back(std::make_unique<QThreadPool>())->setMaxThreadCount(1);
}

}  // namespace sw::editor
