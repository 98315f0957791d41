#include "compute/session/prepared_run.h"

#include "compute/plan/footprint.h"
#include "compute/plan/planner.h"
#include "compute/reference/reference.h"
#include "core/tensor/stopwatch.h"

namespace sw {

PreparedRun::PreparedRun(Session& session, const Graph& graph, const Request& request, plan::Runs runs,
                         const std::stop_token& stop)
    : graph_(&graph), observed_(request.observed), lowered_(plan::lowerGraph(graph, request, stop)) {
    for (const auto& [id, tensor] : request.feeds) fedDims_[id] = tensor.dims();
    if (session.kind() == BackendKind::Reference) return;
    plan::Planned planned = plan::makePlan(std::move(lowered_.program), runs);
    if (const auto [bytes, step] = plan::footprintOf(planned.plan);
        step && !step->origins.empty() && bytes > static_cast<double>(memoryLimit())) {
        const auto itsBytes = static_cast<double>(planned.plan.buffers[step->result].byteCount());
        throw plan::notEnoughMemory(bytes, nodesOf(*step, Ranking(graph)).back(), itsBytes);
    }
    // A single run gains nothing by it, and would hold all the folded values at once.
    if (runs == plan::Runs::Many) foldConstantSteps(planned.plan, session.cpu(), stop);
    resultBuffers_ = std::move(planned.results);
    split_.emplace(std::move(planned.plan), session.device(), session.cpu());
    split_->setInputs(lowered_.inputs);
}

bool PreparedRun::feed(const std::map<std::string, Tensor>& feeds) {
    const auto isAlike = [](const auto& earlier, const auto& feed) {
        return earlier.first == feed.first && earlier.second == feed.second.dims();
    };
    if (lowered_.inputsDecideShapes || !std::ranges::equal(fedDims_, feeds, isAlike)) return false;
    for (size_t k = 0; k < lowered_.inputs.size(); ++k)
        if (const auto found = feeds.find(lowered_.inputNodes[k]); found != feeds.end())
            lowered_.inputs[k] = found->second;
    if (split_) split_->setInputs(lowered_.inputs);
    return true;
}

std::vector<std::string> PreparedRun::nodesOf(const plan::Step& step, const Ranking& ranking) const {
    std::vector<Slot> origins = step.origins;
    std::ranges::sort(origins, {}, [&](Slot slot) { return ranking.rankOf(slot); });
    std::vector<std::string> ids;
    for (Slot origin : origins) ids.push_back(graph_->idOf(origin));
    return ids;
}

void PreparedRun::run(const std::stop_token& stop) {
    if (split_) {
        split_->run(stop);
    } else {
        computed_ = runReference(lowered_.program, lowered_.inputs, stop);
    }
}

Results PreparedRun::takeResults(const std::stop_token& stop) {
    Results results{.failures = lowered_.failures};
    const std::vector<Tensor> computed = split_ ? split_->take(resultBuffers_, stop) : std::move(computed_);
    if (split_) {
        for (const auto& [origin, reason] : split_->fallbacks())
            results.fallbacks.push_back({graph_->idOf(origin), reason});
    }
    auto next = computed.begin();
    for (const auto& type : lowered_.types) {
        auto& tensor = results.tensors.emplace_back();
        if (type) tensor = (next++)->reshaped(*toDims(type->shape)).withQuantization(type->quantization);
    }
    for (const auto& [failure, origin] : lowered_.deferred) {
        if ((next++)->at(0) == 0) continue;
        results.failures.push_back(failure);
        const std::vector<bool> spoilt = downstreamOf(*graph_, origin);
        for (size_t k = 0; k < observed_.size(); ++k) {
            if (results.tensors[k] && spoilt[graph_->slotOf(observed_[k].node)]) results.tensors[k].reset();
        }
    }
    return results;
}

std::vector<KernelTime> PreparedRun::timeKernels(int runs, const std::stop_token& stop) {
    if (!split_) return {};
    const plan::Plan& plan = split_->plan();
    std::vector<std::vector<double>> times(plan.steps.size());
    for (int run = 0; run < runs; ++run) {
        for (size_t step = 0; const double time : split_->timeSteps(stop)) times[step++].push_back(time);
    }
    const Ranking ranking(*graph_);
    std::vector<KernelTime> kernels;
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        kernels.push_back(
            {nodesOf(plan.steps[step], ranking), medianOf(times[step]), plan::workOf(plan, plan.steps[step])});
    }
    return kernels;
}

}  // namespace sw
