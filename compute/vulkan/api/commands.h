#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

namespace sw::vulkan {

/// A Vulkan entry point that knows its name, for messages.
template <typename Pointer>
struct Command {
    const char* name;
    Pointer pointer;

    template <typename... Arguments>
    auto operator()(Arguments... arguments) const {
        return pointer(arguments...);
    }
};

/// Opens the system's loader on first use, and throws Error if there is none.
PFN_vkVoidFunction findCommand(VkInstance instance, const char* name);

#define SW_FIND_COMMAND(instance, name)                                   \
    Command<PFN_##name> {                                                 \
        #name, reinterpret_cast<PFN_##name>(findCommand(instance, #name)) \
    }
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a member.
#define SW_COMMAND(name) Command<PFN_##name> name = SW_FIND_COMMAND(instance, name)

/// The commands of one instance and its devices.
struct Commands {
    VkInstance instance;

    SW_COMMAND(vkDestroyInstance);
    SW_COMMAND(vkCreateDebugUtilsMessengerEXT);
    SW_COMMAND(vkDestroyDebugUtilsMessengerEXT);
    SW_COMMAND(vkEnumeratePhysicalDevices);
    SW_COMMAND(vkEnumerateDeviceExtensionProperties);
    SW_COMMAND(vkGetPhysicalDeviceFeatures2);
    SW_COMMAND(vkGetPhysicalDeviceProperties);
    SW_COMMAND(vkGetPhysicalDeviceProperties2);
    SW_COMMAND(vkGetPhysicalDeviceMemoryProperties);
    SW_COMMAND(vkGetPhysicalDeviceMemoryProperties2);
    SW_COMMAND(vkGetPhysicalDeviceQueueFamilyProperties);

    SW_COMMAND(vkCreateDevice);
    SW_COMMAND(vkDestroyDevice);
    SW_COMMAND(vkGetDeviceQueue);
    SW_COMMAND(vkQueueSubmit);
    SW_COMMAND(vkCreateFence);
    SW_COMMAND(vkDestroyFence);
    SW_COMMAND(vkResetFences);
    SW_COMMAND(vkWaitForFences);

    SW_COMMAND(vkCreateBuffer);
    SW_COMMAND(vkDestroyBuffer);
    SW_COMMAND(vkGetBufferMemoryRequirements);
    SW_COMMAND(vkAllocateMemory);
    SW_COMMAND(vkFreeMemory);
    SW_COMMAND(vkBindBufferMemory);
    SW_COMMAND(vkMapMemory);

    SW_COMMAND(vkCreateShaderModule);
    SW_COMMAND(vkDestroyShaderModule);
    SW_COMMAND(vkCreateDescriptorSetLayout);
    SW_COMMAND(vkDestroyDescriptorSetLayout);
    SW_COMMAND(vkCreatePipelineLayout);
    SW_COMMAND(vkDestroyPipelineLayout);
    SW_COMMAND(vkCreatePipelineCache);
    SW_COMMAND(vkGetPipelineCacheData);
    SW_COMMAND(vkDestroyPipelineCache);
    SW_COMMAND(vkCreateComputePipelines);
    SW_COMMAND(vkDestroyPipeline);

    SW_COMMAND(vkCreateDescriptorPool);
    SW_COMMAND(vkDestroyDescriptorPool);
    SW_COMMAND(vkAllocateDescriptorSets);
    SW_COMMAND(vkUpdateDescriptorSets);

    SW_COMMAND(vkCreateQueryPool);
    SW_COMMAND(vkDestroyQueryPool);
    SW_COMMAND(vkGetQueryPoolResults);
    SW_COMMAND(vkCmdResetQueryPool);
    SW_COMMAND(vkCmdWriteTimestamp);

    SW_COMMAND(vkCreateCommandPool);
    SW_COMMAND(vkDestroyCommandPool);
    SW_COMMAND(vkAllocateCommandBuffers);
    SW_COMMAND(vkBeginCommandBuffer);
    SW_COMMAND(vkEndCommandBuffer);
    SW_COMMAND(vkCmdBindPipeline);
    SW_COMMAND(vkCmdBindDescriptorSets);
    SW_COMMAND(vkCmdPushConstants);
    SW_COMMAND(vkCmdDispatch);
    SW_COMMAND(vkCmdCopyBuffer);
    SW_COMMAND(vkCmdPipelineBarrier);
};

#undef SW_COMMAND

/// All that a command lists, when it is asked first for the count and then for the items. Nothing if it fails.
template <typename Item, typename List, typename... Arguments>
std::vector<Item> listed(const Item& blank, const List& list, Arguments... arguments) {
    uint32_t count = 0;
    if (list(arguments..., &count, nullptr) != VK_SUCCESS) return {};
    std::vector<Item> items(count, blank);
    if (list(arguments..., &count, items.data()) < VK_SUCCESS) return {};
    items.resize(count);
    return items;
}

bool hasExtension(const std::vector<VkExtensionProperties>& extensions, std::string_view name);

/// For people:  "out of device memory".
std::string describe(VkResult result);

}  // namespace sw::vulkan
