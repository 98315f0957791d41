#include "app/cli/batch/lanes.h"

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "core/infer/costs.h"

namespace sw::cli {
namespace {

/// Generously: every value as if it were kept, or where names leave that open, the weights and room for large pictures.
double bytesPerLane(const Graph& graph) {
    const Cost cost = totalCost(graph, Inference(graph));
    if (cost.bytes.isNumber()) return static_cast<double>(cost.bytes.number()) + 1;
    return (1 << 30) + (cost.parameters.isNumber() ? 4 * static_cast<double>(cost.parameters.number()) : 0);
}

}  // namespace

Lanes::Lanes(const Graph& graph, BackendChoice backend, size_t items) : graph_(&graph) {
    const BackendKind chosen = lanes_.emplace_back(std::make_unique<Lane>(backend))->session.kind();
    const int cores = cpu::threadCount();
    const double affordable = static_cast<double>(memoryLimit()) / 4 / bytesPerLane(graph);
    const double wanted =
        std::min({affordable, chosen == BackendKind::Vulkan ? 2.0 : cores, static_cast<double>(items)});
    while (count() + 1 <= wanted) lanes_.push_back(std::make_unique<Lane>(BackendChoice(chosen, backend.device)));
    threadsPerLane_ = std::max(1, cores / count());
    for (const auto& lane : lanes_) idle_.push_back(lane.get());
}

Results Lanes::run(const Request& request) {
    const auto giveBack = [this](Lane* lane) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(lane);
        freed_.notify_one();
    };
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [this] { return !idle_.empty(); });
    const std::unique_ptr<Lane, decltype(giveBack)> lane(idle_.back(), giveBack);
    idle_.pop_back();
    lock.unlock();

    cpu::limitThreads(threadsPerLane_);
    if (!lane->prepared || !lane->prepared->feed(request.feeds))
        lane->prepared.emplace(lane->session, *graph_, request, plan::Runs::Many);
    lane->prepared->run();
    return lane->prepared->takeResults();
}

}  // namespace sw::cli
