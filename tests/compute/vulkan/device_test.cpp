#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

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
TEST_P(VulkanFaults, InAnyCommandAreDeviceFailuresAfterWhichOnlyALostDeviceIsGivenUp) {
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
            if (GetParam() == Fault::DeviceLost)
                EXPECT_THAT(backend->whyUnsupported(job.plan, job.plan.steps[0]),
                            testing::Optional(testing::HasSubstr("lost")));
            else
                EXPECT_TRUE(runJob(*backend, job) == expected);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(All, VulkanFaults, testing::Values(Fault::OutOfMemory, Fault::DeviceLost),
                         [](const auto& row) { return row.param == Fault::DeviceLost ? "Lost" : "OutOfMemory"; });

TEST(VulkanDevice, NothingMoreIsSentOnceItIsLost) {
    int losses = 0;
    Saboteur saboteur;
    const auto backend = makeBackend({.onLoss = [&] { ++losses; }, .intercept = std::ref(saboteur)});
    const auto old = backend->prepare(jobOf(incremented).plan);
    saboteur = {"vkWaitForFences", 0, Fault::DeviceLost};
    EXPECT_THROW(old->run({}), plan::DeviceFailure);

    saboteur = {"vkQueueSubmit", 1000};
    EXPECT_THROW(old->run({}), plan::DeviceFailure);
    EXPECT_THROW(backend->prepare(jobOf(incremented).plan), plan::DeviceFailure);
    EXPECT_EQ(saboteur.usesToSkip, 1000);
    EXPECT_EQ(losses, 1);
}

TEST(VulkanDevice, BackendsOnManyThreadsShareIt) {
    const auto first = shareDevice(0, {});
    first->keepValues();
    const Job job = jobOf([](test::FedBuilder& b) { return Refs{noise(b, {9000}) + 1}; });
    const Tensor onDevice = runJob(*first, job).front();
    std::vector<Tensor> results(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(results.size());
        for (Tensor& result : results)
            threads.emplace_back([&] { result = runJob(*shareDevice(0, {}), {job.plan, {onDevice}}).front(); });
    }
    // Another device would have had to fetch it through the host.
    EXPECT_FALSE(onDevice.isLoaded());
    for (const Tensor& result : results) EXPECT_EQ(result.at(77).real(), job.inputs[0].at(77).real() + 2);
}

TEST(VulkanDevice, IsFoundByNumberOrPartOfItsName) {
    EXPECT_EQ(findDevice("0"), 0);
    EXPECT_EQ(listDevices().at(findDevice(listDevices().back().name.substr(1))).name, listDevices().back().name);
    EXPECT_THAT([] { findDevice("99"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("0 is " + listDevices().front().name)));
}

TEST(VulkanDevice, TheFirstListedIsTheOneOpened) {
    const std::vector<DeviceInfo>& devices = listDevices();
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
    CommandBuffer commands(device, Queue::Transfer);
    commands.copy(buffer.range(0, 4), buffer.range(4, 4));
    commands.copy(buffer.range(4, 4), buffer.range(8, 4));
}

TEST(VulkanDeviceDeathTest, ValidationCatchesAMissingBarrier) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(copyWithoutABarrier(), "READ.AFTER.WRITE");
}

}  // namespace
}  // namespace sw::vulkan
