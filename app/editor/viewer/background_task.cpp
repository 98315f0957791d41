#include "app/editor/viewer/background_task.h"

namespace sw::editor {

BackgroundTask::BackgroundTask(QObject* parent) : QObject(parent) {
    worker_.setMaxThreadCount(1);
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &BackgroundTask::launch);
}

BackgroundTask::~BackgroundTask() {
    stop_.request_stop();
    worker_.waitForDone();
}

void BackgroundTask::start(const QString& activity, std::function<Work()> prepare, int delayMilliseconds) {
    stop_.request_stop();
    prepare_ = std::move(prepare);
    delay_.start(delayMilliseconds);
    setActivity(activity);
}

void BackgroundTask::cancel() {
    stop_.request_stop();
    delay_.stop();
    setActivity({});
}

bool BackgroundTask::allIdleIn(const QObject& root) {
    return std::ranges::all_of(root.findChildren<BackgroundTask*>(),
                               [](const BackgroundTask* task) { return task->activity().isEmpty(); });
}

void BackgroundTask::launch() {
    Work work = prepare_();
    if (!work) {
        setActivity({});
        return;
    }
    stop_ = {};
    worker_.start([this, work = std::move(work), stop = stop_.get_token()] {
        Delivery delivery;
        try {
            if (!stop.stop_requested()) delivery = work(stop);
        } catch (const std::bad_alloc&) {
            delivery = [this] { Q_EMIT failed("There is not enough memory."); };
        } catch (const std::exception& failure) {
            delivery = [this, reason = QString(failure.what())] { Q_EMIT failed(reason); };
        }
        QMetaObject::invokeMethod(this, [this, delivery = std::move(delivery), stop] {
            if (stop.stop_requested()) return;
            setActivity({});
            delivery();
        });
    });
}

void BackgroundTask::setActivity(const QString& activity) {
    if (std::exchange(activity_, activity) != activity) Q_EMIT activityChanged();
}

}  // namespace sw::editor
