#include "compute/session/session.h"

#include <algorithm>
#include <atomic>

#include "compute/cpu/cpu_backend.h"
#include "compute/session/placeholders.h"
#include "compute/session/prepared_run.h"
#include "compute/vulkan/vulkan_backend.h"
#include "core/infer/costs.h"
#include "core/infer/inference.h"
#include "core/infer/place.h"

namespace sw {
namespace {

std::unique_ptr<plan::Backend> openDevice(size_t device) {
    const char* caches = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    std::filesystem::path folder = caches && *caches ? caches : home ? std::filesystem::path(home) / ".cache" : "";
    return vulkan::shareDevice(device, folder.empty() ? folder : folder / "shapewire" / "pipelines");
}

/// By path, at the sizes that the request gives. A node that only moves data counts for next to nothing.
std::map<std::string, double> arithmeticOfNodes(const Graph& graph, const Inference& named, const Request& request) {
    const TrialSizes sizes =
        chooseTrialSizes(graph, named, withSizesOf(request.feeds, graph, named, request.trialSizes));
    Scope scope = named.scope();
    scope.sizes = {sizes.begin(), sizes.end()};
    std::map<std::string, double> amounts;
    forEachNode(graph, Inference(graph, std::move(scope)), NodeOrder::File, [&](const Place&, const NodeAt& at) {
        const Size arithmetic = costOf(at.graph, at.inference, at.slot).arithmetic;
        amounts[at.path()] = arithmetic.isNumber() ? static_cast<double>(arithmetic.number()) : 0;
    });
    return amounts;
}

}  // namespace

std::vector<std::string> vulkanDeviceNames() {
    std::vector<std::string> names;
    for (const vulkan::DeviceInfo& device : vulkan::listDevices()) names.push_back(device.name);
    return names;
}

std::string_view toString(BackendKind kind) {
    constexpr std::array names{"auto", "cpu", "vulkan", "reference"};
    return names[static_cast<size_t>(kind)];
}

Session::Session(BackendChoice choice) : kind_(choice.kind), cpu_(cpu::makeBackend()) {
    if (kind_ == BackendKind::Vulkan) device_ = openDevice(choice.device);
    if (kind_ != BackendKind::Auto) return;
    kind_ = BackendKind::Cpu;
    // The first session of a process decides for all, so that their results agree.
    static std::atomic<std::optional<bool>> prefersDevice;
    const std::optional<bool> decided = prefersDevice;
    if (decided == false || vulkan::listDevices().empty() || !vulkan::listDevices().front().isHardware()) return;
    try {
        if (decided)
            device_ = openDevice(0);
        else
            useIfFaster(openDevice(0));
    } catch (const Error&) {
        device_.reset();  // Nobody asked for this device by name, and the results say which one ran.
    }
    if (device_) kind_ = BackendKind::Vulkan;
    prefersDevice = std::optional(device_ != nullptr);
}

Session::Session(std::unique_ptr<plan::Backend> device, BackendKind kind) : kind_(kind), cpu_(cpu::makeBackend()) {
    if (kind == BackendKind::Auto)
        useIfFaster(std::move(device));
    else
        device_ = std::move(device);
}

Session::~Session() = default;

void Session::useIfFaster(std::unique_ptr<plan::Backend> device) {
    if (device->productSpeed() > cpu_->productSpeed()) device_ = std::move(device);
    kind_ = device_ ? BackendKind::Vulkan : BackendKind::Cpu;
}

std::string Session::deviceName() const {
    if (kind_ == BackendKind::Reference) return "plain loops, 1 thread";
    return (device_ ? device_ : cpu_)->deviceName();
}

std::map<std::string, double> Session::timeNodes(const Graph& graph, Request request, const std::stop_token& stop) {
    if (kind_ == BackendKind::Reference) return Session(BackendKind::Cpu).timeNodes(graph, std::move(request), stop);
    request.observed = everyValueOf(graph);
    // The last values that can be computed: observing any other would keep it from being fused.
    const Inference inference(graph);
    std::erase_if(request.observed, [&](const Wire& wire) {
        return std::ranges::any_of(graph.consumers(graph.slotOf(wire.node)), [&](Slot reader) {
            return !inference.outputs(reader).empty() && !inference.checked(reader).is(Role::Opaque);
        });
    });
    PreparedRun prepared(*this, graph, request, plan::Runs::Many, stop);
    prepared.run(stop);
    constexpr int runs = 5;
    std::map<std::string, double> times;
    std::map<std::string, double> arithmetic = arithmeticOfNodes(graph, inference, request);
    for (const KernelTime& kernel : prepared.timeKernels(runs, stop)) {
        double total = 0;
        for (const std::string& path : kernel.nodes) total += arithmetic[path] + 1;
        for (const std::string& path : kernel.nodes)
            times[graph.idOf(plan::holderOf(graph, path))] += kernel.milliseconds * (arithmetic[path] + 1) / total;
    }
    return times;
}

Results Session::run(const Graph& graph, const Request& request, const std::stop_token& stop) {
    PreparedRun prepared(*this, graph, request, plan::Runs::Once, stop);
    prepared.run(stop);
    return prepared.takeResults(stop);
}

}  // namespace sw
