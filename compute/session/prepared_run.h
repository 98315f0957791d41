#pragma once

#include "compute/session/staged_run.h"

namespace sw {

/// A graph that is lowered and planned once, with its inputs. It must outlive neither the graph nor the session.
class PreparedRun {
public:
    PreparedRun(Session& session, const Graph& graph, Request request, plan::Runs runs,
                const std::stop_token& stop = {});
    PreparedRun(const PreparedRun&) = delete;
    PreparedRun& operator=(const PreparedRun&) = delete;
    ~PreparedRun() = default;

    /// Those known before the last stage runs.
    std::vector<NodeNote> failures() const;

    /// Takes new data for the inputs that were fed. False, with nothing changed, if it has other shapes.
    bool feed(const std::map<std::string, Tensor>& feeds);

    /// Leaves the results in the backend's memory. The first run also compiles and allocates.
    void run(const std::stop_token& stop = {}) { staged_.run(stop); }
    /// Once after a run.
    Results takeResults(const std::stop_token& stop = {}) { return staged_.takeResults(stop); }

    /// The median of so many runs, for each kernel. A loop is one, timed once. The reference has no others.
    std::vector<KernelTime> timeKernels(int runs, const std::stop_token& stop = {}) {
        return staged_.timeKernels(runs, stop);
    }

private:
    Request request_;
    StagedRun staged_;
};

}  // namespace sw
