#include "compute/vulkan/api/features.h"

namespace sw::vulkan {
namespace {

constexpr const char* cooperativeExtension = "VK_KHR_cooperative_matrix";
constexpr uint32_t firstWithCooperative = VK_MAKE_API_VERSION(0, 1, 3, 255);

/// VkCooperativeMatrixPropertiesKHR.
struct MatrixKind {
    static constexpr uint32_t float16 = 0;
    static constexpr uint32_t float32 = 1;
    static constexpr uint32_t subgroupScope = 3;

    VkStructureType sType = static_cast<VkStructureType>(1000506001);
    void* pNext = nullptr;
    uint32_t rows = 0;
    uint32_t columns = 0;
    uint32_t terms = 0;
    /// Of the left and right operands, the sums that are added, and the result.
    std::array<uint32_t, 4> types{};
    VkBool32 saturates = VK_FALSE;
    uint32_t scope = 0;
};

std::optional<CooperativeShape> findMatrixShape(const Commands& vk, VkPhysicalDevice handle, int64_t subgroupSize) {
    using List = VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t*, MatrixKind*);
    const auto list =
        reinterpret_cast<List>(findCommand(vk.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
    if (!list) return std::nullopt;
    constexpr std::array types{MatrixKind::float16, MatrixKind::float16, MatrixKind::float32, MatrixKind::float32};
    const auto suitsTiles = [](uint32_t size) { return size == 8 || size == 16 || size == 32; };
    for (const MatrixKind& kind : listed(MatrixKind(), list, handle)) {
        if (kind.types == types && kind.scope == MatrixKind::subgroupScope && !kind.saturates &&
            suitsTiles(kind.rows) && suitsTiles(kind.columns) && suitsTiles(kind.terms))
            return CooperativeShape{kind.rows, kind.columns, kind.terms, subgroupSize};
    }
    return std::nullopt;
}

}  // namespace

Features::Features(const Limits& limits) {
    core.features.shaderInt64 = limits.hasInt64;
    since13.shaderIntegerDotProduct = limits.hasIntegerDot;
    if (limits.hasIntegerDot || limits.cooperative) core.pNext = &since13;
    if (!limits.cooperative) return;
    since13.pNext = &since12;
    since12.pNext = &cooperative;
    since13.computeFullSubgroups = since12.shaderFloat16 = since12.vulkanMemoryModel = VK_TRUE;
    // With the memory model on, the atomics of every other shader need this.
    cooperative.cooperativeMatrix = since12.vulkanMemoryModelDeviceScope = VK_TRUE;
}

void findFeatures(const Commands& vk, uint32_t version, int64_t subgroupSize, PhysicalDevice& device) {
    const auto extensions =
        listed(VkExtensionProperties(), vk.vkEnumerateDeviceExtensionProperties, device.handle, nullptr);
    const auto enable = [&](const char* name) {
        if (hasExtension(extensions, name)) device.extensions.push_back(name);
        return hasExtension(extensions, name);
    };
    // A device that has this one must be told that we know.
    enable("VK_KHR_portability_subset");
    device.hasMemoryBudget = enable(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);

    Limits& limits = device.limits;
    limits.hasIntegerDot = version >= VK_API_VERSION_1_3;
    if (version >= VK_API_VERSION_1_3 && hasExtension(extensions, cooperativeExtension) &&
        4 * subgroupSize <= limits.groupInvocations && Instance::allowsFeaturesOf(firstWithCooperative))
        limits.cooperative = findMatrixShape(vk, device.handle, subgroupSize);
    Features has(limits);
    vk.vkGetPhysicalDeviceFeatures2(device.handle, &has.core);
    limits.hasInt64 = has.core.features.shaderInt64;
    limits.hasIntegerDot = has.since13.shaderIntegerDotProduct;
    if (has.cooperative.cooperativeMatrix && has.since13.computeFullSubgroups && has.since12.shaderFloat16 &&
        has.since12.vulkanMemoryModel && has.since12.vulkanMemoryModelDeviceScope)
        enable(cooperativeExtension);
    else
        limits.cooperative.reset();
}

}  // namespace sw::vulkan
