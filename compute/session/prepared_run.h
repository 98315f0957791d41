#pragma once

#include "compute/plan/lower_graph.h"
#include "compute/plan/work.h"
#include "compute/session/session.h"
#include "compute/session/split_run.h"
#include "core/graph/ranking.h"

namespace sw {

/// One step of a plan, which a backend runs as a unit.
struct KernelTime {
    /// Ids, in the order in which data flows.
    std::vector<std::string> nodes;
    double milliseconds = 0;
    plan::Work work;
};

/// A graph that is lowered and planned once, with its inputs. It must outlive neither the graph nor the session.
class PreparedRun {
public:
    PreparedRun(Session& session, const Graph& graph, const Request& request, plan::Runs runs,
                const std::stop_token& stop = {});

    /// Those known before running.
    const std::vector<NodeNote>& failures() const { return lowered_.failures; }

    /// Takes new data for the inputs that were fed. False, with nothing changed, if the plan does not hold for it.
    bool feed(const std::map<std::string, Tensor>& feeds);

    /// Leaves the results in the backend's memory. The first run also compiles and allocates.
    void run(const std::stop_token& stop = {});
    /// Once after a run.
    Results takeResults(const std::stop_token& stop = {});
    /// The median of so many runs, for each kernel. The reference has no kernels.
    std::vector<KernelTime> timeKernels(int runs, const std::stop_token& stop = {});

private:
    std::vector<std::string> nodesOf(const plan::Step& step, const Ranking& ranking) const;

    const Graph* graph_;
    std::vector<Wire> observed_;
    /// Even an input that nothing reads may bind a named size.
    std::map<std::string, Dims> fedDims_;
    plan::LoweredGraph lowered_;
    /// Empty for the reference, which runs `lowered_` as it is and keeps its values in `computed_`.
    std::optional<SplitRun> split_;
    std::vector<plan::BufferId> resultBuffers_;
    std::vector<Tensor> computed_;
};

}  // namespace sw
