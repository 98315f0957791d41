#pragma once

#include "compute/plan/backend.h"
#include "compute/vulkan/options.h"

namespace sw::vulkan {

struct DeviceInfo {
    std::string name;
    /// "discrete", "integrated", "virtual", "software" or "other".
    std::string kind;
    std::string driver;
    std::string apiVersion;
    int64_t memoryBytes = 0;
    int64_t maxBindingBytes = 0;
    bool hasInt64 = false;

    bool isHardware() const { return kind != "software"; }
};

/// The devices that can compute, best first. Empty where there is no loader or no driver.
std::vector<DeviceInfo> listDevices();

/// Opens the best device. Throws an Error that says what is missing if there is none.
std::unique_ptr<plan::Backend> makeBackend(Options options = {});

}  // namespace sw::vulkan
