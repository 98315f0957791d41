#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

namespace sw::vulkan {

/// What a device allows, and how much work it is given at a time.
struct Limits {
    int64_t memoryBytes = 0;
    int64_t allocationBytes = 0;
    int64_t bindingBytes = 0;
    int64_t parameterBytes = 0;
    /// A power of two that suits storage and uniform bindings alike.
    int64_t offsetAlignment = 0;
    int64_t storageBindings = 0;
    /// Along each of the two axes that dispatches use.
    int64_t groupsPerAxis = 0;
    bool hasInt64 = false;

    int64_t stagingBytes = 0;
    /// A run with more scalar operations than this is submitted in parts, between which it can be stopped.
    double workPerSubmission = 0;
};

enum class Fault { None, OutOfMemory, DeviceLost };

struct Options {
    /// Where compiled shaders outlast the process. Empty for nowhere.
    std::filesystem::path cacheFolder;

    // These let tests stand in for a smaller or a failing device.
    std::function<void(Limits&)> tighten;
    /// Hears the name of each Vulkan command that creates, records or submits. Where that command can fail, a fault
    /// takes its place.
    std::function<Fault(std::string_view command)> intercept;
};

}  // namespace sw::vulkan
