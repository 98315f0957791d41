#include "compute/vulkan/api/instance.h"

#include <algorithm>
#include <cstdlib>

#include "core/tensor/error.h"

namespace sw::vulkan {
namespace {

constexpr const char* validationLayer = "VK_LAYER_KHRONOS_validation";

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

    // Without this, the loader hides drivers that are layered on another interface, such as MoltenVK.
    std::vector<const char*> extensions;
    if (hasExtension(
            listed(VkExtensionProperties(), SW_FIND_COMMAND(nullptr, vkEnumerateInstanceExtensionProperties), nullptr),
            VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
        extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }

    const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                           .pNext = &messengerInfo,
                                           .enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &synchronization};
    if (validationIsWanted()) {
        info.pNext = &features;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &validationLayer;
        extensions.insert(extensions.end(),
                          {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME});
    }
    info.enabledExtensionCount = extensions.size();
    info.ppEnabledExtensionNames = extensions.data();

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

bool Instance::allowsFeaturesOf(uint32_t version) {
    const auto isOlder = [&](const VkLayerProperties& layer) {
        return std::string_view(layer.layerName) == validationLayer && layer.specVersion < version;
    };
    return !validationIsWanted() ||
           std::ranges::none_of(
               listed(VkLayerProperties(), SW_FIND_COMMAND(nullptr, vkEnumerateInstanceLayerProperties)), isOlder);
}

Instance::~Instance() {
    if (messenger_) commands_.vkDestroyDebugUtilsMessengerEXT(commands_.instance, messenger_, nullptr);
    commands_.vkDestroyInstance(commands_.instance, nullptr);
}

}  // namespace sw::vulkan
