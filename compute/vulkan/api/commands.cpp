#include "compute/vulkan/api/commands.h"

#include <algorithm>
#include <array>

#include "core/system/system.h"
#include "core/tensor/error.h"

namespace sw::vulkan {
namespace {

#if defined(_WIN32)
constexpr std::array loaderNames{"vulkan-1.dll"};
#elif defined(__APPLE__)
// MoltenVK also serves without the loader.
constexpr std::array loaderNames{"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
                                 "/opt/homebrew/lib/libvulkan.1.dylib", "libMoltenVK.dylib"};
#else
constexpr std::array loaderNames{"libvulkan.so.1", "libvulkan.so"};
#endif

// Never closed: drivers leave threads and exit handlers behind.
PFN_vkGetInstanceProcAddr openLoader() {
    for (const char* name : loaderNames)
        if (void* entry = os::findSymbol(name, "vkGetInstanceProcAddr"))
            return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
    return nullptr;
}

}  // namespace

PFN_vkVoidFunction findCommand(VkInstance instance, const char* name) {
    static const PFN_vkGetInstanceProcAddr lookUp = openLoader();
    if (!lookUp) throw Error("there is no Vulkan device: the loader, {}, is not installed", loaderNames.front());
    return lookUp(instance, name);
}

bool hasExtension(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto& each) { return each.extensionName == name; });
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
