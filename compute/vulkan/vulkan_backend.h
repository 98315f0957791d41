#pragma once

#include "compute/plan/backend.h"
#include "compute/vulkan/api/device_info.h"
#include "compute/vulkan/api/options.h"

namespace sw::vulkan {

/// The devices that can compute, best first. Empty where there is no loader or no driver.
const std::vector<DeviceInfo>& listDevices();

/// The place in that list of the device with this number, or with this text in its name. Throws Error unless there is
/// exactly one.
size_t findDevice(std::string_view numberOrName);

/// A backend on the process's one connection to a listed device, which is opened if need be. Throws an Error that says
/// what is missing if there is none, or if it has been lost: the work that did that would only do it again.
std::unique_ptr<plan::Backend> shareDevice(size_t device, const std::filesystem::path& cacheFolder);

/// The milliseconds in which the driver copies this many bytes within a listed device's memory, at best.
double timeCopy(size_t device, int64_t byteCount);

/// Opens a connection of its own, for tests.
std::unique_ptr<plan::Backend> makeBackend(const Options& options = {});

}  // namespace sw::vulkan
