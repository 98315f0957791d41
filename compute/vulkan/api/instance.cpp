#include "compute/vulkan/api/instance.h"

#include <array>
#include <cstdlib>

#include "core/tensor/error.h"

namespace sw::vulkan {
namespace {

bool validationIsWanted() {
    const char* setting = std::getenv("SHAPEWIRE_VULKAN_VALIDATE");
    return setting && std::string_view(setting) == "1";
}

VKAPI_ATTR VkBool32 VKAPI_CALL abortOnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                              const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
    fmt::print(stderr, "Vulkan validation: {}\n", data->pMessage);
    std::abort();
}

// General messages are left out: they are the loader's remarks on drivers for hardware that is not there.
constexpr VkDebugUtilsMessengerCreateInfoEXT messengerInfo{
    .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
    .pfnUserCallback = abortOnMessage};

VkInstance createInstance() {
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "Shapewire", .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};

    const char* layer = "VK_LAYER_KHRONOS_validation";
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                           .pNext = &messengerInfo,
                                           .enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &synchronization};
    if (validationIsWanted()) {
        info.pNext = &features;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &layer;
        info.enabledExtensionCount = extensions.size();
        info.ppEnabledExtensionNames = extensions.data();
    }

    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = SW_FIND_COMMAND(nullptr, vkCreateInstance)(&info, nullptr, &instance);
    if (result != VK_SUCCESS) throw Error("there is no Vulkan device: {}", describe(result));
    return instance;
}

}  // namespace

Instance::Instance() : commands_{createInstance()} {
    if (!validationIsWanted()) return;
    const VkResult result =
        commands_.vkCreateDebugUtilsMessengerEXT(commands_.instance, &messengerInfo, nullptr, &messenger_);
    if (result == VK_SUCCESS) return;
    commands_.vkDestroyInstance(commands_.instance, nullptr);
    throw Error("cannot listen to the Vulkan validation layers: {}", describe(result));
}

Instance::~Instance() {
    if (messenger_) commands_.vkDestroyDebugUtilsMessengerEXT(commands_.instance, messenger_, nullptr);
    commands_.vkDestroyInstance(commands_.instance, nullptr);
}

}  // namespace sw::vulkan
