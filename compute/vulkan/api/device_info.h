#pragma once

#include <cstdint>
#include <string>

namespace sw::vulkan {

struct DeviceInfo {
    std::string name;
    /// "discrete", "integrated", "virtual", "software" or "other".
    std::string kind;
    std::string driver;
    std::string apiVersion;
    int64_t memoryBytes = 0;
    int64_t maxBindingBytes = 0;
    int64_t subgroupSize = 0;
    bool hasInt64 = false;
    bool hasIntegerDot = false;
    bool hasCooperativeMatrices = false;

    bool isHardware() const { return kind != "software"; }
};

}  // namespace sw::vulkan
