#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

namespace sw::vulkan {

/// The float16 matrices that a subgroup multiplies at once, into float32 sums.
struct CooperativeShape {
    int64_t rows = 0;
    int64_t columns = 0;
    int64_t terms = 0;
    int64_t subgroupSize = 0;
};

/// What a device allows, and how much work it is given at a time.
struct Limits {
    int64_t memoryBytes = 0;
    int64_t allocationBytes = 0;
    int64_t bindingBytes = 0;
    int64_t parameterBytes = 0;
    /// A power of two that suits storage and uniform bindings alike.
    int64_t offsetAlignment = 0;
    int64_t storageBindings = 0;
    int64_t groupsPerDispatch = 0;
    int64_t groupInvocations = 0;
    int64_t sharedBytes = 0;
    /// In one invocation. Mesa's software driver silently ends its loops after 65,535 in all.
    int64_t loopIterations = 0;
    bool hasInt64 = false;
    bool hasIntegerDot = false;
    std::optional<CooperativeShape> cooperative;

    /// About how many invocations it takes to keep the device busy.
    int64_t busyInvocations = 0;
    /// A software device would spend long compiling unrolled loops and shortcuts, and gain nothing.
    bool isGpu = false;
    int64_t stagingBytes = 0;
    /// As `Dispatch::work`. With 0, it follows from the device's measured speed.
    double workPerSubmission = 0;
};

enum class Fault { None, OutOfMemory, DeviceLost };

struct Options {
    /// Where compiled shaders outlast the process. Empty for nowhere.
    std::filesystem::path cacheFolder;

    /// Its place in `listDevices`.
    size_t device = 0;
    /// Called, on any thread, when the device is lost.
    std::function<void()> onLoss;

    // These let tests stand in for a smaller or a failing device, and watch it.
    /// Hears of the bytes that go to the device or come from it.
    std::function<void(int64_t)> onTransfer;
    std::function<void(Limits&)> tighten;
    /// Hears the name of each Vulkan command that creates, records or submits. Where that command can fail, a fault
    /// takes its place.
    std::function<Fault(std::string_view command)> intercept;
};

}  // namespace sw::vulkan
