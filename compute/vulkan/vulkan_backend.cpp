#include "compute/vulkan/vulkan_backend.h"

#include <thread>

#include "compute/vulkan/executable.h"
#include "compute/vulkan/unsupported.h"

namespace sw::vulkan {
namespace {

class VulkanBackend final : public plan::Backend {
public:
    explicit VulkanBackend(Options options)
        : options_(std::move(options)), context_(std::make_shared<Context>(options_)), warmUp_(warmUpCompiler) {}

    std::string deviceName() const override { return context_->device.physical().info.name; }

    std::optional<std::string> whyUnsupported(const plan::Plan& plan, const plan::Step& step) const override {
        return vulkan::whyUnsupported(plan, step, context_->device.limits());
    }

    std::unique_ptr<plan::Executable> prepare(const plan::Plan& plan) override {
        if (context_->device.isLost()) reopen();
        return makeExecutable(context_, plan);
    }

private:
    void reopen() {
        try {
            auto fresh = std::make_shared<Context>(options_);
            // Unsupported were judged by the limits of the device that was lost.
            if (fresh->device.physical().info.name != deviceName()) throw Error("it is no longer listed");
            context_ = std::move(fresh);
        } catch (const Error& error) {
            throw plan::DeviceFailure("{} was lost and cannot be opened again: {}", deviceName(), error.what());
        }
    }

    Options options_;
    std::shared_ptr<Context> context_;
    std::jthread warmUp_;
};

}  // namespace

std::vector<DeviceInfo> listDevices() {
    std::optional<Instance> instance;
    try {
        instance.emplace();
    } catch (const Error&) {
        return {};
    }
    std::vector<DeviceInfo> devices;
    for (PhysicalDevice& device : findPhysicalDevices(*instance)) devices.push_back(std::move(device.info));
    return devices;
}

std::unique_ptr<plan::Backend> makeBackend(Options options) {
    return std::make_unique<VulkanBackend>(std::move(options));
}

}  // namespace sw::vulkan
