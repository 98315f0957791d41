#include "compute/session/session.h"

#include "compute/cpu/cpu_backend.h"
#include "compute/plan/lower_graph.h"
#include "compute/plan/planner.h"
#include "compute/reference/reference.h"
#include "compute/session/split_run.h"
#include "compute/session/stand_ins.h"
#include "compute/vulkan/vulkan_backend.h"
#include "core/graph/topology.h"

namespace sw {
namespace {

std::unique_ptr<plan::Backend> openHardwareDevice() {
    const std::vector<vulkan::DeviceInfo> devices = vulkan::listDevices();
    if (devices.empty() || !devices[0].isHardware()) return nullptr;
    try {
        return vulkan::makeBackend();
    } catch (const Error&) {
        return nullptr;  // Nobody asked for this device by name, and the results say which one ran.
    }
}

}  // namespace

std::string_view toString(BackendKind kind) {
    constexpr std::array names{"auto", "cpu", "vulkan", "reference"};
    return names[static_cast<size_t>(kind)];
}

Session::Session(BackendKind kind) : kind_(kind), cpu_(cpu::makeBackend()) {
    if (kind == BackendKind::Vulkan) device_ = vulkan::makeBackend();
    if (kind == BackendKind::Auto) {
        device_ = openHardwareDevice();
        kind_ = device_ ? BackendKind::Vulkan : BackendKind::Cpu;
    }
}

Session::Session(std::unique_ptr<plan::Backend> device)
    : kind_(BackendKind::Vulkan), cpu_(cpu::makeBackend()), device_(std::move(device)) {}

Session::~Session() = default;

std::string Session::deviceName() const {
    if (kind_ == BackendKind::Reference) return "plain loops, 1 thread";
    return (device_ ? device_ : cpu_)->deviceName();
}

std::map<std::string, double> Session::timeNodes(const Graph& graph, Request request, const std::stop_token& stop) {
    request.observed = everyValueOf(graph);
    plan::LoweredGraph lowered = plan::lowerGraph(graph, request, stop);
    const plan::Plan plan = plan::makePlan(std::move(lowered.program)).plan;
    const SplitRun done = runSplit(plan, lowered.inputs, device_.get(), *cpu_, stop, Timing::EachStep);
    std::map<std::string, double> times;
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        const std::vector<Slot>& origins = plan.steps[step].origins;
        for (Slot origin : origins)
            times[graph.idOf(origin)] += done.milliseconds[step] / static_cast<double>(origins.size());
    }
    return times;
}

Results Session::run(const Graph& graph, const Request& request, const std::stop_token& stop) {
    plan::LoweredGraph lowered = plan::lowerGraph(graph, request, stop);
    Results results{.failures = std::move(lowered.failures)};
    std::vector<Tensor> computed;
    if (kind_ == BackendKind::Reference) {
        computed = runReference(lowered.program, lowered.inputs, stop);
    } else {
        const plan::Planned planned = plan::makePlan(std::move(lowered.program));
        const SplitRun done = runSplit(planned.plan, lowered.inputs, device_.get(), *cpu_, stop);
        for (plan::BufferId buffer : planned.results) computed.push_back(*done.buffers[buffer]);
        for (const auto& [origin, reason] : done.fallbacks) results.fallbacks.push_back({graph.idOf(origin), reason});
    }
    auto next = computed.begin();
    for (const auto& type : lowered.types) {
        auto& tensor = results.tensors.emplace_back();
        if (type) tensor = (next++)->reshaped(*toDims(type->shape)).withQuantization(type->quantization);
    }
    for (const auto& [failure, origin] : lowered.deferred) {
        if ((next++)->at(0) == 0) continue;
        results.failures.push_back(failure);
        const std::vector<bool> spoilt = downstreamOf(graph, origin);
        for (size_t k = 0; k < request.observed.size(); ++k) {
            if (results.tensors[k] && spoilt[graph.slotOf(request.observed[k].node)]) results.tensors[k].reset();
        }
    }
    return results;
}

}  // namespace sw
