#include "compute/vulkan/vulkan_backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "compute/vulkan/api/command_buffer.h"
#include "compute/vulkan/executable.h"
#include "compute/vulkan/unsupported.h"
#include "core/graph/value.h"
#include "core/tensor/stopwatch.h"

namespace sw::vulkan {
namespace {

std::string lossOf(std::string_view name) {
    return fmt::format("{} was lost, and is not used again until Shapewire is restarted", name);
}

class VulkanBackend final : public plan::Backend {
public:
    explicit VulkanBackend(std::shared_ptr<Context> context) : context_(std::move(context)), warmUp_(warmUpCompiler) {}

    std::string deviceName() const override { return context_->device.physical().info.name; }

    std::optional<std::string> whyUnsupported(const plan::Plan& plan, const plan::Step& step) const override {
        if (context_->device.isLost()) return lossOf(deviceName());
        return vulkan::whyUnsupported(plan, step, context_->device.limits());
    }

    double productSpeed() override { return context_->productSpeed(); }
    void keepValues() override { settings_.keepsValues = true; }

    std::unique_ptr<plan::Executable> prepare(const plan::Plan& plan) override {
        return makeExecutable(context_, plan, settings_);
    }

private:
    std::shared_ptr<Context> context_;
    RunSettings settings_;
    std::jthread warmUp_;
};

std::string lowered(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

std::shared_ptr<Context> sharedContext(size_t device, const std::filesystem::path& cacheFolder) {
    struct Connection {
        std::weak_ptr<Context> context;
        std::atomic<bool> wasLost = false;
    };
    static std::mutex mutex;
    static std::map<size_t, Connection> connections;
    const std::scoped_lock lock(mutex);
    Connection& connection = connections[device];
    if (connection.wasLost) throw Error("{}", lossOf(listDevices().at(device).name));
    std::shared_ptr<Context> context = connection.context.lock();
    if (!context) {
        connection.context = context = std::make_shared<Context>(Options{
            .cacheFolder = cacheFolder, .device = device, .onLoss = [&connection] { connection.wasLost = true; }});
    }
    return context;
}

}  // namespace

const std::vector<DeviceInfo>& listDevices() {
    static const std::vector<DeviceInfo> devices = [] {
        std::vector<DeviceInfo> found;
        try {
            for (PhysicalDevice& device : findPhysicalDevices(Instance())) found.push_back(std::move(device.info));
        } catch (const Error&) {
            found.clear();  // Opening one says what is missing.
        }
        return found;
    }();
    return devices;
}

size_t findDevice(std::string_view numberOrName) {
    const bool isNumber = numberOrName.find_first_not_of("0123456789") == std::string_view::npos;
    std::vector<size_t> matches;
    std::vector<std::string> all;
    for (const DeviceInfo& device : listDevices()) {
        if (isNumber ? numberOrName == std::to_string(all.size())
                     : lowered(device.name).find(lowered(numberOrName)) != std::string::npos)
            matches.push_back(all.size());
        all.push_back(fmt::format("{} is {}", all.size(), device.name));
    }
    if (matches.size() == 1) return matches.front();
    if (all.empty()) throw Error("there is no Vulkan device, so none is {}", quote(numberOrName));
    throw Error("{} Vulkan device is {}: {}", matches.empty() ? "no" : "more than one", quote(numberOrName),
                fmt::join(all, "; "));
}

std::unique_ptr<plan::Backend> shareDevice(size_t device, const std::filesystem::path& cacheFolder) {
    return std::make_unique<VulkanBackend>(sharedContext(device, cacheFolder));
}

double timeCopy(size_t device, int64_t byteCount) {
    const std::shared_ptr<Context> context = sharedContext(device, {});
    const Allocation from = context->allocate(byteCount);
    const Allocation to = context->allocate(byteCount);
    CommandBuffer commands(context->device, Queue::Compute);
    const Timestamps timestamps(context->device, 2);
    timestamps.reset(commands.handle());
    timestamps.take(commands.handle(), 0);
    commands.copy(*from, *to);
    timestamps.take(commands.handle(), 1);
    commands.finishRecording();
    return settledMillisecondsOf([&] {
        commands.submit();
        commands.wait();
        return timestamps.intervals().front();
    });
}

std::unique_ptr<plan::Backend> makeBackend(const Options& options) {
    return std::make_unique<VulkanBackend>(std::make_shared<Context>(options));
}

}  // namespace sw::vulkan
