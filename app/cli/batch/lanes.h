#pragma once

#include <condition_variable>
#include <mutex>

#include "compute/session/prepared_run.h"

namespace sw::cli {

/// Runs one graph for many threads. A *lane* holds a plan with its memory, and keeps it while the shapes stay the same.
/// On the CPU, items side by side use the cores better than one at a time, so there are as many lanes as memory allows.
/// A device has two, so that one item's data is on its way while it works on another.
class Lanes {
public:
    Lanes(const Graph& graph, BackendChoice backend, size_t items);

    int count() const { return static_cast<int>(lanes_.size()); }
    /// Waits for a lane.
    Results run(const Request& request);

private:
    struct Lane {
        explicit Lane(BackendChoice backend) : session(backend) {}

        Session session;
        std::optional<PreparedRun> prepared;
    };

    const Graph* graph_;
    int threadsPerLane_ = 1;
    std::vector<std::unique_ptr<Lane>> lanes_;
    std::mutex mutex_;
    std::condition_variable freed_;
    std::vector<Lane*> idle_;
};

}  // namespace sw::cli
