#include "compute/session/prepared_run.h"

#include <gmock/gmock.h>

#include "compute/cpu/cpu_backend.h"
#include "compute/plan/planner.h"
#include "compute/vulkan/vulkan_backend.h"
#include "core/formats/formats.h"
#include "tests/support/graphs.h"
#include "tests/support/single_stage.h"
#include "tests/support/tensors.h"

namespace sw {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(PreparedRun, WhatDependsOnNoInputIsComputedOnce) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [9000], "fill": "ones"}},
        {"id": "table", "op": "constant", "attrs": {"dtype": "int32", "shape": [9000], "fill": "count"}},
        {"id": "square", "op": "eltwise", "inputs": ["table", "table"], "attrs": {"mode": "prod"}},
        {"id": "twice", "op": "eltwise", "inputs": ["table", "table"], "attrs": {"mode": "sum"}},
        {"id": "sum", "op": "eltwise", "inputs": ["x", "square"], "attrs": {"mode": "sum"}})");
    Session session(BackendKind::Cpu);
    PreparedRun prepared(session, graph, {{{"sum"}, {"twice"}}}, plan::Runs::Many);
    EXPECT_THAT(prepared.timeKernels(1), ElementsAre(Field(&KernelTime::nodes, ElementsAre("sum"))));
    for (int run = 0; run < 2; ++run) {
        prepared.run();
        const Results results = prepared.takeResults();
        EXPECT_EQ(results.tensors[0]->at(8999), 8999 * 8999 + 1);
        EXPECT_EQ(results.tensors[1]->at(8999), 2 * 8999);
    }
}

TEST(PreparedRun, EachWorkloadOfTheRaceIsOneKernelThatMovesItsBytesOnce) {
    int dispatches = 0;
    const auto device = vulkan::makeBackend({.tighten = [](vulkan::Limits& limits) { limits.workPerSubmission = 1e18; },
                                             .intercept =
                                                 [&](std::string_view command) {
                                                     dispatches += command == "vkCmdDispatch" ? 1 : 0;
                                                     return vulkan::Fault::None;
                                                 }});
    for (const auto& file : std::filesystem::directory_iterator(test::sourcePath("resources/workloads"))) {
        SCOPED_TRACE(file.path());
        const Graph graph = openGraph(file.path());
        Request request{{{"y"}}};
        int64_t bytes = 0;
        for (const NodePtr& node : graph.nodes()) {
            if (node->op != "input") continue;
            const DType dtype = node->attrs["dtype"] == "uint8" ? DType::UInt8 : DType::Float32;
            Dims dims;
            for (const Value& size : node->attrs["shape"].list()) dims.push_back(size.integer());
            bytes += request.feeds.emplace(node->id, Tensor(dtype, dims)).first->second.byteCount();
        }
        const plan::Plan plan = plan::makePlan(test::lowerSingleStage(graph, request).value()).plan;
        ASSERT_EQ(plan.steps.size(), 1);
        bytes += plan.buffers[plan.outputs[0]].byteCount();
        // Beside them, only biases and a table of divisors.
        EXPECT_NEAR(plan::workOf(plan, plan.steps[0]).bytes, bytes, 56 * 56 * 4 + 64 * 4);
        dispatches = 0;
        device->prepare(plan);
        // One of them has more workgroups than a dispatch may.
        EXPECT_LE(dispatches, 2);
    }
}

TEST(PreparedRun, FusedEqualsUnfusedOnRandomGraphsOnEachVectorTarget) {
    for (const std::string& target : cpu::vectorTargets()) {
        Session session(cpu::makeBackend(target));
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            const Graph graph = test::randomGraph(random, 24);
            Request ends;
            for (Slot slot : graph.nodeSlots())
                if (graph.consumers(slot).empty()) ends.observed.push_back({graph.idOf(slot)});
            Request all = ends;
            for (Slot slot : graph.nodeSlots()) all.observed.push_back({graph.idOf(slot)});
            PreparedRun fused(session, graph, ends, plan::Runs::Many);
            fused.run();
            const Results unfused = session.run(graph, all);
            const Results results = fused.takeResults();
            for (size_t k = 0; const std::optional<Tensor>& value : results.tensors)
                EXPECT_TRUE(test::isClose(*value, *unfused.tensors[k++])) << target << ", seed " << seed;
        }
    }
}

}  // namespace
}  // namespace sw
