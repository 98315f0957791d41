#include "compute/vulkan/api/pipeline.h"

namespace sw::vulkan {

Pipeline createPipeline(Device& device, const std::vector<uint32_t>& spirv, uint32_t bindingCount,
                        bool needsFullSubgroups, std::string& driverData) {
    const Commands& vk = device.commands();
    Pipeline pipeline;

    std::vector<VkDescriptorSetLayoutBinding> bindings(bindingCount);
    for (uint32_t binding = 0; binding < bindingCount; ++binding)
        bindings[binding] = {binding, descriptorTypeAt(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .bindingCount = bindingCount,
                                              .pBindings = bindings.data()};
    pipeline.setLayout = device.create(vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout, &set);

    const VkPushConstantRange firstGroup{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &pipeline.setLayout.get(),
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &firstGroup};
    pipeline.layout = device.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout, &layout);

    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = spirv.size() * sizeof(uint32_t),
                                        .pCode = spirv.data()};
    const Owned<VkShaderModule> shader = device.create(vk.vkCreateShaderModule, vk.vkDestroyShaderModule, &code);

    const VkFlags flags = needsFullSubgroups ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0;
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .flags = flags,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .module = shader.get(),
                                                     .pName = "main"},
                                           .layout = pipeline.layout.get()};
    const VkPipelineCacheCreateInfo known{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = driverData.size(),
                                          .pInitialData = driverData.data()};
    const Owned<VkPipelineCache> cache = device.create(vk.vkCreatePipelineCache, vk.vkDestroyPipelineCache, &known);
    pipeline.handle = device.create(vk.vkCreateComputePipelines, vk.vkDestroyPipeline, cache.get(), 1U, &info);
    if (driverData.empty()) {
        size_t size = 0;
        device.call(vk.vkGetPipelineCacheData, device.handle(), cache.get(), &size, nullptr);
        driverData.resize(size);
        device.call(vk.vkGetPipelineCacheData, device.handle(), cache.get(), &size, driverData.data());
        driverData.resize(size);
    }
    return pipeline;
}

}  // namespace sw::vulkan
