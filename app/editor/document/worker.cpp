#include "app/editor/document/worker.h"

#include <QCoreApplication>
#include <QEvent>

#include "core/tensor/error.h"

namespace sw::editor {

Worker::~Worker() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void Worker::post(Job job, std::stop_token stop, Failure failed) {
    ++undelivered_;
    const std::scoped_lock lock(mutex_);
    orders_.push_back({std::move(job), std::move(stop), std::move(failed)});
    if (!thread_.joinable()) thread_ = std::thread(&Worker::serve, this);
    wake_.notify_one();
}

Worker::Delivery Worker::carryOut(Order order) {
    QString reason;
    try {
        throwIfCancelled(order.stop);
        return order.job(order.stop);
    } catch (const Cancelled&) {
        reason.clear();
    } catch (const std::bad_alloc&) {
        reason = "There is not enough memory.";
    } catch (const std::exception& failure) {
        reason = failure.what();
    }
    return [failed = std::move(order.failed), reason] { failed(reason); };
}

void Worker::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        wake_.wait(lock, [this] { return closing_ || !orders_.empty(); });
        if (orders_.empty()) return;
        Order order = std::move(orders_.front());
        orders_.pop_front();
        lock.unlock();
        Delivery delivery = carryOut(std::move(order));
        lock.lock();
        // The result passes under this mutex rather than inside the event, where a thread sanitizer can see it.
        deliveries_.push_back(std::move(delivery));
        QCoreApplication::postEvent(this, new QEvent(QEvent::User));
    }
}

void Worker::customEvent(QEvent*) {
    std::unique_lock lock(mutex_);
    const Delivery delivery = std::move(deliveries_.front());
    deliveries_.pop_front();
    lock.unlock();
    delivery();
    --undelivered_;
}

}  // namespace sw::editor
