#include <gmock/gmock.h>

#include <cstdlib>

#include "compute/vulkan/api/command_buffer.h"
#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"

namespace sw::vulkan {
namespace {

Refs incremented(test::FedBuilder& b) {
    return {noise(b, {9}) + 1};
}

/// Makes one use of one command fail.
struct Saboteur {
    std::string command;
    int usesToSkip = 0;
    Fault fault = Fault::None;

    Fault operator()(std::string_view heard) { return heard == command && usesToSkip-- == 0 ? fault : Fault::None; }
};

class VulkanFaults : public testing::TestWithParam<Fault> {};

// The layers report whatever a failure leaks, or destroys while it is in use.
TEST_P(VulkanFaults, InAnyCommandAreDeviceFailuresAfterWhichTheBackendWorks) {
    const Job job = jobOf(incremented);
    const std::vector<Tensor> expected = runJob(sharedBackend(), job);
    CommandCounts counts;
    const auto counted = makeBackend(countingInto(counts));
    counts.clear();
    runJob(*counted, job);
    std::erase_if(counts, [](const auto& entry) { return entry.first.starts_with("vkCmd"); });
    ASSERT_GT(counts.size(), 10);

    for (const auto& [command, uses] : counts) {
        for (int use = 0; use < uses; ++use) {
            SCOPED_TRACE(fmt::format("use {} of {}", use, command));
            Saboteur saboteur{command, use, GetParam()};
            const auto backend = makeBackend({.intercept = std::ref(saboteur)});
            EXPECT_THAT([&] { runJob(*backend, job); },
                        testing::ThrowsMessage<plan::DeviceFailure>(testing::HasSubstr(saboteur.command)));
            EXPECT_TRUE(runJob(*backend, job) == expected);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(All, VulkanFaults, testing::Values(Fault::OutOfMemory, Fault::DeviceLost),
                         [](const auto& row) { return row.param == Fault::DeviceLost ? "Lost" : "OutOfMemory"; });

TEST(VulkanDevice, ExecutablesOfALostDeviceFailWhileNewOnesRun) {
    Saboteur saboteur;
    const auto backend = makeBackend({.intercept = std::ref(saboteur)});
    const auto old = backend->prepare(jobOf(incremented).plan);
    saboteur = {"vkQueueSubmit", 0, Fault::DeviceLost};
    EXPECT_THROW(old->run({}), plan::DeviceFailure);

    saboteur = {"vkCreateDevice", 0, Fault::DeviceLost};
    EXPECT_THROW(backend->prepare(jobOf(incremented).plan), plan::DeviceFailure);

    test::expectMatchesReference(*backend, {"again", incremented});
    EXPECT_THROW(old->run({}), plan::DeviceFailure);
}

TEST(VulkanDevice, TheFirstListedIsTheOneOpened) {
    const std::vector<DeviceInfo> devices = listDevices();
    ASSERT_FALSE(devices.empty());
    EXPECT_EQ(devices.front().name, sharedBackend().deviceName());
    EXPECT_GE(devices.front().maxBindingBytes, 128 << 20);
}

void openWithoutDrivers() {
    for (const char* variable : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) setenv(variable, "none.json", 1);
    try {
        makeBackend();
    } catch (const Error& error) {
        fmt::print(stderr, "{} listed; {}", listDevices().size(), error.what());
        std::_Exit(0);
    }
}

TEST(VulkanDeviceDeathTest, WithoutADriverThereIsNone) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(openWithoutDrivers(), testing::ExitedWithCode(0), "0 listed; there is no Vulkan device");
}

void copyWithoutABarrier() {
    Device device({});
    const Buffer buffer(device, 12, Buffer::Place::Device);
    CommandBuffer commands(device);
    commands.copy(buffer.range(0, 4), buffer.range(4, 4));
    commands.copy(buffer.range(4, 4), buffer.range(8, 4));
}

TEST(VulkanDeviceDeathTest, ValidationCatchesAMissingBarrier) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(copyWithoutABarrier(), "SYNC-HAZARD");
}

}  // namespace
}  // namespace sw::vulkan
