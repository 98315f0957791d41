#pragma once

#include <QObject>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace sw::editor {

/// A thread that does jobs one after another, and hands each one's result to the thread that made the worker. All the
/// editor's background work runs on one of these.
class Worker : public QObject {
public:
    /// Hands over a result, on the UI thread.
    using Delivery = std::function<void()>;
    /// Runs on the worker, so it must touch nothing but what it captured.
    using Job = std::function<Delivery(const std::stop_token&)>;
    /// On the UI thread, given what the job threw; the reason is empty if it was cancelled.
    using Failure = std::function<void(const QString& reason)>;

    Worker() = default;
    /// Waits for all jobs. Their results are dropped.
    ~Worker() override;

    /// A job that is stopped before its turn counts as cancelled.
    void post(Job job, std::stop_token stop, Failure failed);
    /// Whether any job is yet to be handed over.
    bool isBusy() const { return undelivered_ > 0; }

protected:
    void customEvent(QEvent* event) override;

private:
    struct Order {
        Job job;
        std::stop_token stop;
        Failure failed;
    };

    static Delivery carryOut(Order order);
    void serve();

    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<Order> orders_;
    std::deque<Delivery> deliveries_;
    bool closing_ = false;
    int undelivered_ = 0;
    std::thread thread_;
};

}  // namespace sw::editor
