#pragma once

#include "app/cli/commands.h"
#include "compute/vulkan/vulkan_backend.h"

namespace sw::cli {

Fields toFields(const vulkan::DeviceInfo& device);

/// `devices --test`.
int testDevice(const Arguments& arguments);

}  // namespace sw::cli
