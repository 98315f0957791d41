#include "compute/session/session.h"

#include <gmock/gmock.h>

#include "compute/cpu/cpu_backend.h"
#include "compute/vulkan/vulkan_backend.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// Stands in for a device that takes only small results, or fails at whatever it is given.
class SmallDevice : public plan::Backend {
public:
    explicit SmallDevice(bool fails, double speed = 1) : fails_(fails), speed_(speed) {}

    std::string deviceName() const override { return "small"; }
    std::optional<std::string> whyUnsupported(const plan::Plan& plan, const plan::Step& step) const override {
        return plan.buffers[step.result].count > 4 ? std::optional("too large") : std::nullopt;
    }
    double productSpeed() override { return speed_; }
    std::unique_ptr<plan::Executable> prepare(const plan::Plan& plan) override {
        if (fails_) throw plan::DeviceFailure("lost");
        return cpu_->prepare(plan);
    }

private:
    bool fails_;
    double speed_;
    std::unique_ptr<plan::Backend> cpu_ = cpu::makeBackend();
};

Results runGrowingAndShrinking(bool deviceFails) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [1, 4, 1], "values": [1, 5, 2, 0]}},
        {"id": "first", "op": "pool", "inputs": ["x"], "attrs": {"mode": "max", "kernel": [2], "padding": "same"}},
        {"id": "grown", "op": "pool", "inputs": ["first"], "attrs": {"mode": "max", "kernel": [2], "padding": [[1, 1]]}},
        {"id": "shrunk", "op": "pool", "inputs": ["grown"], "attrs": {"mode": "max", "kernel": [2]}},
        {"id": "sum", "op": "eltwise", "inputs": ["shrunk", "first"], "attrs": {"mode": "sum"}})");
    Results results = Session(std::make_unique<SmallDevice>(deviceFails)).run(graph, {{{"sum"}}});
    EXPECT_EQ(results.tensors.at(0), Tensor::of(DType::Int32, {1, 4, 1}, {10, 10, 7, 2}));
    return results;
}

TEST(Session, AutoTakesADeviceOnlyIfItIsFasterThanTheCpu) {
    EXPECT_EQ(Session(std::make_unique<SmallDevice>(false, 1), BackendKind::Auto).kind(), BackendKind::Cpu);
    EXPECT_EQ(Session(std::make_unique<SmallDevice>(false, 1e30), BackendKind::Auto).kind(), BackendKind::Vulkan);
}

TEST(Session, OnlyWhatTheDeviceCannotDoFallsBack) {
    EXPECT_THAT(runGrowingAndShrinking(false).fallbacks, ElementsAre(testing::FieldsAre("grown", "too large")));
}

TEST(Session, WorkThatTheDeviceFailsAtFallsBack) {
    EXPECT_THAT(runGrowingAndShrinking(true).fallbacks,
                ElementsAre(testing::FieldsAre("first", "lost"), testing::FieldsAre("grown", "too large"),
                            testing::FieldsAre("shrunk", "lost"), testing::FieldsAre("sum", "lost")));
}

TEST(Session, AVulkanFaultAnywhereInARunLeavesTheRightResultFromTheCpu) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [3], "values": [1, 2, 3]}},
        {"id": "square", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "prod"}})");
    for (const vulkan::Fault fault : {vulkan::Fault::OutOfMemory, vulkan::Fault::DeviceLost}) {
        // The submissions bring the parameters and the input, compute, and fetch the result.
        for (const auto& [command, uses] :
             {std::pair("vkAllocateMemory", 2), {"vkCreateComputePipelines", 1}, {"vkQueueSubmit", 4}}) {
            for (int failing = 0; failing < uses; ++failing) {
                int usesToSkip = -1;
                Session session(vulkan::makeBackend({.intercept = [&, name = command](std::string_view heard) {
                    return heard == name && usesToSkip-- == 0 ? fault : vulkan::Fault::None;
                }}));
                usesToSkip = failing;
                const Results results = session.run(graph, {{{"square"}}});
                EXPECT_EQ(results.tensors[0], Tensor::of(DType::Int32, {3}, {1, 4, 9}));
                EXPECT_THAT(results.fallbacks, ElementsAre(testing::FieldsAre("square", HasSubstr(command))));
                EXPECT_THAT(session.run(graph, {{{"square"}}}).fallbacks.size(),
                            fault == vulkan::Fault::DeviceLost ? 1 : 0);
            }
        }
    }
}

Graph withNamedSizes() {
    return test::graphOf(R"(
        {"id": "a", "op": "input", "attrs": {"dtype": "float32", "shape": ["n", "w"]}},
        {"id": "b", "op": "input", "attrs": {"dtype": "float32", "shape": ["n"], "fill": "count"}},
        {"id": "biased", "op": "bias_add", "inputs": ["a", "b"], "attrs": {"axis": 0}},
        {"id": "blocks", "op": "space_to_batch", "inputs": ["a"], "attrs": {"block": [2]}})");
}

TEST(Session, DataBindsNamesAndAFaultThatItRevealsSparesTheRest) {
    const Request request{{{"biased"}, {"blocks"}}, {{"a", Tensor::filled(DType::Float32, {2, 1}, 10)}}};
    const Results results = Session(BackendKind::Cpu).run(withNamedSizes(), request);
    EXPECT_THAT(results.tensors, ElementsAre(Tensor::of(DType::Float32, {2, 1}, {10, 11}), std::nullopt));
    EXPECT_THAT(results.failures, ElementsAre(Field(&NodeNote::node, "blocks")));
}

TEST(Session, ANameIsBoundAlikeByAllInputs) {
    const Request request{
        {{"biased"}},
        {{"a", Tensor::filled(DType::Float32, {2, 1}, 0)}, {"b", Tensor::filled(DType::Float32, {1}, 0)}}};
    EXPECT_THAT(
        Session(BackendKind::Cpu).run(withNamedSizes(), request).failures,
        ElementsAre(Field(&NodeNote::reason, HasSubstr(R"(is given 1 for the size "n", but "a" was given 2)"))));
}

TEST(Session, OnlyPreviewsMakeUpMissingData) {
    Session session(BackendKind::Cpu);
    EXPECT_THAT(session.run(withNamedSizes(), {{{"a"}}}).failures,
                ElementsAre(Field(&NodeNote::reason, HasSubstr("no data"))));
    EXPECT_EQ(session.run(withNamedSizes(), {{{"biased"}}, {}, true}).tensors[0]->dims(), (Dims{1, 64}));
    EXPECT_EQ(session.run(withNamedSizes(), {{{"biased"}}, {}, true, {{"n", 5}}}).tensors[0]->dims(), (Dims{5, 64}));
}

TEST(Session, AnIndexOutOfRangeFailsItsNodeAndWhatFollows) {
    const Graph graph = test::graphOf(R"(
        {"id": "table", "op": "constant", "attrs": {"dtype": "int32", "shape": [3], "values": [7, 8, 9]}},
        {"id": "at", "op": "input", "attrs": {"dtype": "int64", "shape": [2]}},
        {"id": "picked", "op": "gather", "inputs": ["table", "at"]},
        {"id": "y", "op": "output", "inputs": ["picked"]})");
    const auto run = [&](int64_t index) {
        return Session(BackendKind::Cpu)
            .run(graph, {{{"y"}, {"table"}}, {{"at", Tensor::of(DType::Int64, {2}, {0, index})}}});
    };
    EXPECT_EQ(run(-2).tensors[0], Tensor::of(DType::Int32, {2}, {7, 8}));
    EXPECT_THAT(run(3).failures, ElementsAre(Field(&NodeNote::node, "picked")));
    EXPECT_THAT(run(-4).tensors, ElementsAre(std::nullopt, testing::Ne(std::nullopt)));
}

TEST(Session, AnOpaqueNodeStopsOnlyWhatNeedsIt) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "fill": "ones"}},
        {"id": "strange", "op": "opaque", "inputs": ["x"], "attrs": {"op_type": "Loop", "outputs": [{"dtype": "float32", "shape": [2]}]}},
        {"id": "y", "op": "output", "inputs": ["strange"]})");
    const Results results = Session(BackendKind::Cpu).run(graph, {{{"x"}, {"y"}}});
    EXPECT_THAT(results.tensors, ElementsAre(Tensor::filled(DType::Float32, {2}, 1), std::nullopt));
    EXPECT_THAT(results.failures, ElementsAre(Field(&NodeNote::reason, HasSubstr(R"("strange" is a form of "Loop")"))));
}

TEST(Session, AStopIsHonoured) {
    const std::stop_source source;
    source.request_stop();
    EXPECT_THROW(Session(BackendKind::Cpu).run(withNamedSizes(), {{{"biased"}}, {}, true}, source.get_token()),
                 Cancelled);
}

TEST(TimedNodes, ShareAFusedKernelByTheirArithmetic) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n", 64]}},
        {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [64, 256], "fill": "noise"}},
        {"id": "product", "op": "matmul", "inputs": ["x", "w"]},
        {"id": "relu", "op": "activation", "inputs": ["product"], "attrs": {"mode": "relu"}})");
    const auto times = Session(BackendKind::Cpu).timeNodes(graph, {.sampleMissing = true});
    // They are one kernel, so this is the ratio of their shares, whatever it took: 2 × 64 operations to one.
    EXPECT_NEAR(times.at("product") / times.at("relu"), 128, 1);
}

}  // namespace
}  // namespace sw
