#include "compute/vulkan/api/commands.h"

#include <dlfcn.h>

#include "core/tensor/error.h"

namespace sw::vulkan {
namespace {

constexpr const char* loaderName = "libvulkan.so.1";

// Never closed: drivers leave threads and exit handlers behind.
PFN_vkGetInstanceProcAddr openLoader() {
    void* library = dlopen(loaderName, RTLD_NOW | RTLD_LOCAL);
    return library ? reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr")) : nullptr;
}

}  // namespace

PFN_vkVoidFunction findCommand(VkInstance instance, const char* name) {
    static const PFN_vkGetInstanceProcAddr lookUp = openLoader();
    if (!lookUp) throw Error("there is no Vulkan device: the loader, {}, is not installed", loaderName);
    return lookUp(instance, name);
}

std::string describe(VkResult result) {
    switch (result) {
        case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
        case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
        case VK_ERROR_DEVICE_LOST: return "the device was lost";
        case VK_ERROR_INCOMPATIBLE_DRIVER: return "no driver for Vulkan 1.1 or later is installed";
        case VK_ERROR_INITIALIZATION_FAILED: return "the driver could not start";
        case VK_ERROR_LAYER_NOT_PRESENT: return "the validation layers are not installed";
        default: return fmt::format("Vulkan error {}", static_cast<int>(result));
    }
}

}  // namespace sw::vulkan
