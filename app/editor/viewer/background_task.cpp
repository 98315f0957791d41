#include "app/editor/viewer/background_task.h"

namespace sw::editor {

BackgroundTask::BackgroundTask(QObject* parent) : QObject(parent) {
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &BackgroundTask::launch);
}

BackgroundTask::~BackgroundTask() {
    stop_.request_stop();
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
    const auto finish = [this, stop = stop_.get_token()](const Delivery& delivery) {
        if (stop.stop_requested()) return;
        setActivity({});
        delivery();
    };
    worker_.post(
        [work = std::move(work), finish](const std::stop_token& stop) -> Delivery {
            return [finish, delivery = work(stop)] { finish(delivery); };
        },
        stop_.get_token(), [this, finish](const QString& reason) { finish([&] { Q_EMIT failed(reason); }); });
}

void BackgroundTask::setActivity(const QString& activity) {
    if (std::exchange(activity_, activity) != activity) Q_EMIT activityChanged();
}

}  // namespace sw::editor
