#include "app/editor/window/file_worker.h"

#include <QEventLoop>

namespace sw::editor {

void FileWorker::start(const QString& activity, std::function<void()> job, Done done) {
    activities_ << activity;
    Q_EMIT activityChanged();
    pool_.start([this, job = std::move(job), done = std::move(done)] {
        QString failure;
        try {
            job();
        } catch (const std::bad_alloc&) {
            failure = "There is not enough memory for this file.";
        } catch (const std::exception& error) {
            failure = error.what();
        }
        QMetaObject::invokeMethod(this, [this, done, failure] {
            activities_.pop_front();
            Q_EMIT activityChanged();
            done(failure);
        });
    });
}

QString FileWorker::finish(const QString& activity, std::function<void()> job) {
    std::optional<QString> outcome;
    start(activity, std::move(job), [&outcome](const QString& failure) { outcome = failure; });
    while (!outcome) QEventLoop().processEvents(QEventLoop::ExcludeUserInputEvents | QEventLoop::WaitForMoreEvents);
    return *outcome;
}

}  // namespace sw::editor
