#pragma once

#include <atomic>
#include <mutex>

#include "compute/vulkan/api/owned.h"
#include "compute/vulkan/api/physical_device.h"

namespace sw::vulkan {

/// Copies have a queue of their own where the device has engines for them, so that they overlap with its work.
enum class Queue : uint8_t { Compute, Transfer };

/// An open device, for any number of threads. Commands go through it, so that a failure is always a DeviceFailure.
class Device {
public:
    /// Throws Error if there is none.
    explicit Device(Options options);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    const Commands& commands() const { return instance_.commands(); }
    VkDevice handle() const { return handle_; }
    const PhysicalDevice& physical() const { return physical_; }
    const Limits& limits() const { return physical_.limits; }
    const Options& options() const { return options_; }
    uint32_t familyOf(Queue queue) const {
        return queue == Queue::Compute ? physical_.computeFamily : physical_.transferFamily;
    }
    /// What the system still allows this process of the device's memory, if the driver says.
    std::optional<int64_t> budgetLeft() const;
    /// A lost device stays lost: its objects can only be destroyed.
    bool isLost() const { return isLost_; }

    template <typename Pointer, typename... Arguments>
    void call(const Command<Pointer>& command, Arguments... arguments) {
        const VkResult foregone = foregoneResult(command.name);
        if constexpr (std::is_void_v<decltype(command(arguments...))>)
            command(arguments...);
        else
            require(foregone == VK_SUCCESS ? command(arguments...) : foregone, command.name);
    }

    /// `arguments` are those between the device and the allocator.
    template <typename Pointer, typename Handle, typename... Arguments>
    Owned<Handle> create(const Command<Pointer>& command,
                         const Command<void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*)>& destroy,
                         Arguments... arguments) {
        Handle created = VK_NULL_HANDLE;
        call(command, handle_, arguments..., nullptr, &created);
        return {handle_, created, destroy.pointer};
    }

    void submit(Queue queue, VkCommandBuffer commandBuffer, VkFence fence);

private:
    VkResult foregoneResult(const char* command) const;
    void require(VkResult result, const char* command);

    Options options_;
    Instance instance_;
    PhysicalDevice physical_;
    VkDevice handle_ = VK_NULL_HANDLE;
    /// By `Queue`. They may be the same.
    std::array<VkQueue, 2> queues_{};
    std::mutex submitting_;
    std::atomic<bool> isLost_ = false;
};

}  // namespace sw::vulkan
