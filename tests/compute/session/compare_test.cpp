#include "compute/session/compare.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/graph/edits.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

Graph logOfShifted() {
    return test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 3]}},
        {"id": "b", "op": "constant", "attrs": {"dtype": "float32", "shape": [1], "values": [1]}},
        {"id": "shifted", "op": "bias_add", "inputs": ["x", "b"]},
        {"id": "square", "op": "eltwise", "inputs": ["shifted", "shifted"], "attrs": {"mode": "prod"}},
        {"id": "log", "op": "unary", "inputs": ["square"], "attrs": {"mode": "log"}},
        {"id": "y", "op": "output", "inputs": ["log"]})");
}

TEST(Compare, KeepsANodesOwnErrorApartFromWhatItInherits) {
    Session session(BackendKind::Cpu);
    const ExpectedValues expected{{"shifted", Tensor::of(DType::Float32, {2}, {2, 5})},
                                  {"square", Tensor::of(DType::Float32, {2}, {4, 25})}};
    const Comparison comparison = compareValues(session, logOfShifted(), {}, expected);
    ASSERT_EQ(comparison.rows.size(), 2);
    const auto errors = [](const ValueError& row) { return std::tuple(row.own, row.inherited, row.total); };
    EXPECT_EQ(errors(comparison.rows[0]), std::tuple(1 / 5.0, 0, 1 / 5.0));
    EXPECT_EQ(errors(comparison.rows[1]), std::tuple(0, 1 / 5.0, 9 / 25.0));
    EXPECT_EQ(comparison.firstFailing(0.1)->value.node, "shifted");
    EXPECT_EQ(comparison.firstFailing(0.5), nullptr);
}

TEST(Compare, NanAgreesOnlyWithNan) {
    const auto vector = [](Number first) { return Tensor::of(DType::Float32, {2}, {first, 1}); };
    EXPECT_EQ(errorBetween(vector(NAN), vector(NAN)), 0);
    EXPECT_EQ(errorBetween(vector(NAN), vector(0)), INFINITY);
    EXPECT_EQ(errorBetween(vector(INFINITY), vector(-INFINITY)), INFINITY);
}

TEST(Compare, FindsWhereInfinityFirstAppears) {
    Session session(BackendKind::Cpu);
    Graph graph = logOfShifted();
    EXPECT_EQ(findFirstNonFinite(session, graph, {}), std::nullopt);
    graph.apply(setAttribute(graph, "b", "values", Dims{-3}));
    EXPECT_EQ(findFirstNonFinite(session, graph, {}), Wire{"log"});
}

TEST(Compare, EveryNodeThatComputesIsTimed) {
    using testing::Key;
    EXPECT_THAT(Session(BackendKind::Cpu).timeNodes(logOfShifted(), {}),
                testing::ElementsAre(Key("log"), Key("shifted"), Key("square")));
}

}  // namespace
}  // namespace sw
