#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using Bench = CommandLine;

TEST_F(Bench, ReportsEachKernelWithItsNodesAndBytes) {
    writeGraph(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["batch", 50]}},
        {"id": "square", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "prod"}},
        {"id": "bent", "op": "activation", "inputs": ["square"], "attrs": {"mode": "relu"}},
        {"id": "y", "op": "output", "inputs": ["bent"]})");
    for (const std::string backend : {"cpu", "vulkan"}) {
        const Fields report = call({"bench", "graph.json", "--backend", backend, "--runs", "3", "--json"}).json();
        EXPECT_EQ(report["backend"], backend);
        EXPECT_GT(report["median_ms"].real(), 0);
        EXPECT_GT(report["prepare_ms"].real(), 0);
        ASSERT_EQ(report["kernels"].list().size(), 1);
        const Fields& kernel = report["kernels"].list()[0].fields();
        EXPECT_EQ(kernel["nodes"], (Value::List{"square", "bent"}));
        EXPECT_EQ(kernel["bytes"].integer(), 2 * 50 * 4);
    }
    EXPECT_THAT(call({"bench", "graph.json"}).out, testing::ContainsRegex("square, bent +[0-9.]+ +100.0%"));
    EXPECT_EQ(call({"bench", "graph.json", "--backend", "reference"}).status, 0);
    EXPECT_EQ(call({"bench", "graph.json", "--runs", "0"}).status, 2);
    EXPECT_EQ(call({"bench", example("broken_broadcast.json")}).status, 1);
}

}  // namespace
}  // namespace sw::test
