#pragma once

#include <memory>
#include <stop_token>

#include "compute/plan/request.h"
#include "core/graph/graph.h"

namespace sw {

namespace plan {
class Backend;
}

enum class BackendKind { Auto, Cpu, Vulkan, Reference };

inline constexpr std::array allBackendKinds{BackendKind::Auto, BackendKind::Cpu, BackendKind::Vulkan,
                                            BackendKind::Reference};

/// "auto", "cpu", "vulkan", "reference".
std::string_view toString(BackendKind kind);

struct BackendChoice {
    BackendChoice(BackendKind chosen = BackendKind::Auto, size_t number = 0) : kind(chosen), device(number) {}

    BackendKind kind;
    /// For Vulkan: a place in `vulkanDeviceNames`.
    size_t device;

    bool operator==(const BackendChoice&) const = default;
};

/// The best first. The first call starts the drivers, which may take a moment.
std::vector<std::string> vulkanDeviceNames();

struct Results {
    /// One for each observed value; empty where it needs a node in `failures`.
    std::vector<std::optional<Tensor>> tensors;
    /// Nodes that are faulty, or turned out so with this data. Each reason is a whole message that names its node.
    std::vector<NodeNote> failures;
    /// Nodes that ran on the CPU because the device could not run them.
    std::vector<NodeNote> fallbacks;
    /// Whole messages, likewise: where the run bent a rule, or read data that is in doubt.
    std::vector<NodeNote> warnings;
};

/// Runs graphs on one backend, with the CPU behind it. Used from one thread at a time. Sessions on the same device
/// share it.
class Session {
public:
    /// Throws Error if Vulkan is asked for and there is no device.
    explicit Session(BackendChoice choice);
    /// On a given device, which counts as Vulkan. With Auto, only if it is faster than the CPU.
    explicit Session(std::unique_ptr<plan::Backend> device, BackendKind kind = BackendKind::Vulkan);
    ~Session();

    /// Never Auto.
    BackendKind kind() const { return kind_; }
    std::string deviceName() const;
    plan::Backend& cpu() { return *cpu_; }
    /// Null if everything runs on the CPU.
    plan::Backend* device() { return device_.get(); }

    /// Computes all that can be computed. Throws Cancelled, or Error if the run as a whole cannot be done.
    Results run(const Graph& graph, const Request& request, const std::stop_token& stop = {});

    /// Milliseconds by id: each kernel's, shared among its nodes by their arithmetic. A block has the sum of those
    /// inside it. The reference has no kernels, and gives the CPU's.
    std::map<std::string, double> timeNodes(const Graph& graph, Request request, const std::stop_token& stop = {});

private:
    void useIfFaster(std::unique_ptr<plan::Backend> device);

    BackendKind kind_;
    std::unique_ptr<plan::Backend> cpu_;
    std::unique_ptr<plan::Backend> device_;
};

}  // namespace sw
