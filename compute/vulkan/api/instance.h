#pragma once

#include "compute/vulkan/api/commands.h"

namespace sw::vulkan {

/// With SHAPEWIRE_VULKAN_VALIDATE=1 in the environment, it runs under the validation layers with synchronization
/// checks, and any warning or error of theirs aborts the program.
class Instance {
public:
    /// Throws Error if there is no loader or no driver.
    Instance();
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;
    ~Instance();

    const Commands& commands() const { return commands_; }
    /// False under validation layers from before this version of Vulkan, which would reject what it added.
    static bool allowsFeaturesOf(uint32_t version);

private:
    Commands commands_;
    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

}  // namespace sw::vulkan
