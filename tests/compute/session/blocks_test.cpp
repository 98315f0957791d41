#include <gmock/gmock.h>

#include <thread>
#include "compute/session/explain.h"
#include "compute/session/prepared_run.h"
#include "compute/session/result_cache.h"
#include "compute/session/session.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/infer/fixes.h"
#include "core/infer/origins.h"
#include "core/infer/trial_sizes.h"
#include "core/tensor/error.h"
#include "tests/support/graphs.h"
#include "tests/support/scratch.h"

// Blocks, params, control flow, and sizes that depend on values.
namespace sw {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Graph modelOf(std::string_view blocks, std::string_view nodes, std::string_view params = "") {
    return parseGraph(
        fmt::format(R"({{"shapewire": 1, "params": {{{}}}, "blocks": {{{}}}, "nodes": [{}]}})", params, blocks, nodes),
        {});
}

Tensor vectorOf(const std::vector<Number>& values, DType dtype = DType::Float32) {
    return Tensor::of(dtype, {std::ssize(values)}, values);
}

/// The first error's code and words.
std::string faultOf(const Graph& graph) {
    const Inference inference(graph);
    for (const Slot slot : graph.nodeSlots())
        for (const Problem& problem : inference.problems(slot))
            if (problem.severity == Severity::Error)
                return fmt::format("{}: {}", toString(problem.code), describe(*graph.node(slot), problem));
    return "";
}

constexpr std::string_view scaling = R"("scaling": {"params": {"by": 2}, "nodes": [
    {"id": "x", "op": "input"}, {"id": "shift", "op": "input"},
    {"id": "sum", "op": "eltwise", "inputs": ["x", "shift"], "attrs": {"mode": "sum", "coefficients": ["by", 1]}},
    {"id": "y", "op": "output", "inputs": ["sum"]}]})";

/// Doubles its carried value for as long as the sum of it is below a limit, and stacks the iterations' numbers.
constexpr std::string_view doubling = R"("doubling": {"nodes": [
    {"id": "i", "op": "input"}, {"id": "going", "op": "input"}, {"id": "x", "op": "input"}, {"id": "limit", "op": "input"},
    {"id": "twice", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "sum"}},
    {"id": "total", "op": "reduce", "inputs": ["twice"], "attrs": {"mode": "sum", "keep_dims": false}},
    {"id": "below", "op": "eltwise", "inputs": ["total", "limit"], "attrs": {"mode": "lt"}},
    {"id": "on", "op": "output", "inputs": ["below"]}, {"id": "next", "op": "output", "inputs": ["twice"]},
    {"id": "count", "op": "output", "inputs": ["i"]}]})";
constexpr std::string_view whileBelow = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n"]}},
    {"id": "limit", "op": "constant", "attrs": {"dtype": "float32", "shape": [], "values": [20]}},
    {"id": "yes", "op": "constant", "attrs": {"dtype": "bool", "shape": [], "values": [true]}},
    {"id": "grow", "op": "loop", "inputs": [null, "yes", "x", "limit"], "attrs": {"body": "doubling"}},
    {"id": "y", "op": "output", "inputs": ["grow"]}, {"id": "steps", "op": "output", "inputs": [["grow", 1]]})";

class Nested : public testing::TestWithParam<BackendKind> {
protected:
    /// Also after a trip through a graph file, and through ONNX.
    void expectGives(const Graph& graph, const std::map<std::string, Tensor>& feeds,
                     const std::map<std::string, Tensor>& outputs) {
        ASSERT_EQ(faultOf(graph), "");
        for (const char* name : {"graph.json", "model.onnx"}) {
            saveGraph(graph, scratch / name);
            for (const auto& [id, tensor] : outputs)
                EXPECT_EQ(session.run(openGraph(scratch / name), {{{id}}, feeds}).tensors[0], tensor)
                    << name << " " << id;
        }
    }

    std::string failureOf(const Graph& graph, const std::map<std::string, Tensor>& feeds) {
        const Results results = session.run(graph, {{{"y"}}, feeds});
        return results.failures.empty() ? "" : results.failures[0].reason;
    }

    Session session{GetParam()};
    test::Scratch scratch;
};

TEST_P(Nested, ARepeatedBlockChainsItsCopiesAndHasAValueAtEachPath) {
    const Graph graph = modelOf(scaling, R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}},
        {"id": "stage", "op": "block", "inputs": ["x", "x"], "attrs": {"name": "scaling", "repeat": "depth", "params": {"by": "depth + 1"}}},
        {"id": "y", "op": "output", "inputs": ["stage"]})",
                                R"("depth": 3)");
    // 4x + x, then 4(5x) + x, then 4(21x) + x.
    expectGives(graph, {{"x", vectorOf({1, -2})}}, {{"y", vectorOf({85, -170})}});
    EXPECT_EQ(session.run(graph, {{{"stage/1/sum"}}, {{"x", vectorOf({1, -2})}}}).tensors[0], vectorOf({21, -42}));
}

TEST_P(Nested, OnlyTheChosenBranchRuns) {
    const Graph graph = modelOf(R"(
        "pick": {"nodes": [{"id": "x", "op": "input"}, {"id": "at", "op": "input"},
            {"id": "picked", "op": "gather", "inputs": ["x", "at"]}, {"id": "y", "op": "output", "inputs": ["picked"]}]},
        "keep": {"nodes": [{"id": "x", "op": "input"}, {"id": "at", "op": "input"}, {"id": "y", "op": "output", "inputs": ["x"]}]})",
                                R"(
        {"id": "flag", "op": "input", "attrs": {"dtype": "bool", "shape": []}},
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [3]}},
        {"id": "at", "op": "input", "attrs": {"dtype": "int64", "shape": [1]}},
        {"id": "choice", "op": "if", "inputs": ["flag", "x", "at"], "attrs": {"then": "pick", "else": "keep"}},
        {"id": "y", "op": "output", "inputs": ["choice"]})");
    const auto feeds = [](bool flag, int at) {
        return std::map<std::string, Tensor>{{"flag", Tensor::filled(DType::Bool, {}, flag)},
                                             {"x", vectorOf({5, 6, 7})},
                                             {"at", vectorOf({at}, DType::Int64)}};
    };
    expectGives(graph, feeds(true, 2), {{"y", vectorOf({7})}});
    expectGives(graph, feeds(false, 9), {{"y", vectorOf({5, 6, 7})}});
    EXPECT_THAT(failureOf(graph, feeds(true, 9)), AllOf(HasSubstr("choice/then/picked"), HasSubstr("index")));
}

TEST_P(Nested, ALoopRunsWhileItsConditionHolds) {
    expectGives(modelOf(doubling, whileBelow), {{"x", vectorOf({1, 2})}},
                {{"y", vectorOf({8, 16})}, {"steps", vectorOf({0, 1, 2}, DType::Int64)}});
}

TEST_P(Nested, ALoopThatDoesNotEndCanBeCancelled) {
    std::stop_source stop;
    const std::jthread later([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        stop.request_stop();
    });
    EXPECT_THROW(session.run(modelOf(doubling, whileBelow), {{{"y"}}, {{"x", vectorOf({0})}}}, stop.get_token()),
                 Cancelled);
}

TEST_P(Nested, APreparedRunFollowsItsDataAlongNewTurnsAndOld) {
    const Graph graph = modelOf(doubling, fmt::format(R"({},
        {{"id": "large", "op": "eltwise", "inputs": ["grow", "limit"], "attrs": {{"mode": "gt"}}}},
        {{"id": "kept", "op": "compress", "inputs": ["grow", "large"]}})",
                                                      whileBelow));
    PreparedRun prepared(session, graph, {{{"kept"}}, {{"x", vectorOf({1, 2})}}}, plan::Runs::Many);
    const std::vector<std::pair<Tensor, Tensor>> turns{{vectorOf({1, 2}), vectorOf({})},
                                                       {vectorOf({1, 7}), vectorOf({28})},
                                                       {vectorOf({11, 12}), vectorOf({22, 24})},
                                                       {vectorOf({6, 0}), vectorOf({24})}};
    for (int round = 0; round < 2; ++round) {
        for (const auto& [given, kept] : turns) {
            ASSERT_TRUE(prepared.feed({{"x", given}}));
            prepared.run();
            EXPECT_EQ(prepared.takeResults().tensors[0], kept);
        }
    }
}

TEST_P(Nested, AScanCarriesAValueOverSlices) {
    const Graph graph = modelOf(R"("adding": {"nodes": [{"id": "total", "op": "input"}, {"id": "x", "op": "input"},
        {"id": "sum", "op": "eltwise", "inputs": ["total", "x"], "attrs": {"mode": "sum"}},
        {"id": "next", "op": "output", "inputs": ["sum"]}, {"id": "each", "op": "output", "inputs": ["sum"]}]})",
                                R"(
        {"id": "start", "op": "constant", "attrs": {"dtype": "float32", "shape": [], "values": [100]}},
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n"]}},
        {"id": "totals", "op": "scan", "inputs": ["start", "x"], "attrs": {"body": "adding", "reversed_inputs": [1]}},
        {"id": "y", "op": "output", "inputs": [["totals", 1]]})");
    expectGives(graph, {{"x", vectorOf({1, 2, 4})}}, {{"y", vectorOf({104, 106, 107})}});
}

TEST_P(Nested, ASequenceIsCutChangedAndJoined) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [5]}},
        {"id": "parts", "op": "sequence", "inputs": ["x"], "attrs": {"mode": "split", "sizes": [2, 1, 2]}},
        {"id": "first", "op": "sequence", "inputs": ["parts"], "attrs": {"mode": "at", "position": 0}},
        {"id": "fewer", "op": "sequence", "inputs": ["parts"], "attrs": {"mode": "erase", "position": 1}},
        {"id": "more", "op": "sequence", "inputs": ["fewer", "first"], "attrs": {"mode": "insert"}},
        {"id": "joined", "op": "sequence", "inputs": ["more"], "attrs": {"mode": "join"}},
        {"id": "y", "op": "output", "inputs": ["joined"]})");
    expectGives(graph, {{"x", vectorOf({1, 2, 3, 4, 5})}}, {{"y", vectorOf({1, 2, 4, 5, 1, 2})}});
}

TEST_P(Nested, ASizeThatExplodesNamesItsNode) {
    const Graph graph = test::graphOf(R"(
        {"id": "sizes", "op": "input", "attrs": {"dtype": "int64", "shape": [2]}},
        {"id": "vast", "op": "filled", "inputs": ["sizes"], "attrs": {"dtype": "float32", "shape": "wired", "value": 1}},
        {"id": "y", "op": "output", "inputs": ["vast"]})");
    EXPECT_THAT(failureOf(graph, {{"sizes", vectorOf({9'000'000, 9'000'000}, DType::Int64)}}), HasSubstr("\"vast\""));
}

INSTANTIATE_TEST_SUITE_P(, Nested, testing::Values(BackendKind::Reference, BackendKind::Cpu, BackendKind::Vulkan),
                         [](const auto& each) { return std::string(toString(each.param)); });

Graph scaledTwice() {
    return modelOf(scaling, R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 3]}},
        {"id": "stage", "op": "block", "inputs": ["x", "x"], "attrs": {"name": "scaling", "repeat": 2, "params": {"by": "gain"}}},
        {"id": "y", "op": "output", "inputs": ["stage"]})",
                   R"("gain": 2)");
}

TEST(Blocks, AreSeenThroughByExplanationsAndOrigins) {
    const Graph graph = scaledTwice();
    const Explanation explanation = explainElement(graph, {}, {"y"}, 1);
    for (const char* id : {"x", "stage/0/sum"}) {
        const auto cells = std::ranges::find(explanation.cells, Wire{id}, &Explanation::Cells::value);
        ASSERT_NE(cells, explanation.cells.end()) << id;
        EXPECT_THAT(cells->lit, testing::ElementsAre(false, true));
    }
    EXPECT_EQ(originOf(graph, Inference(graph), graph.slotOf("y"), 0, 0).place, Place(graph.slotOf("x")));
}

TEST(Blocks, AreComputedAgainAfterAParamChanges) {
    Graph graph = scaledTwice();
    Session session(BackendKind::Cpu);
    ResultCache cache(1 << 20);
    EXPECT_EQ(cache.run(session, graph, {{{"y"}}}).tensors[0], vectorOf({7, 21}));
    graph.apply(Patch{{Patch::SetParams{{{"gain", 3}}}}});
    EXPECT_EQ(cache.run(session, graph, {{{"y"}}}).tensors[0], vectorOf({13, 39}));
}

TEST(BlockFaults, NameTheUseThatTheyHappenIn) {
    EXPECT_THAT(faultOf(modelOf(scaling, R"(
        {"id": "a", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}},
        {"id": "b", "op": "input", "attrs": {"dtype": "float32", "shape": [3]}},
        {"id": "good", "op": "block", "inputs": ["a", "a"], "attrs": {"name": "scaling"}},
        {"id": "bad", "op": "block", "inputs": ["a", "b"], "attrs": {"name": "scaling", "repeat": 2}})")),
                AllOf(HasSubstr("broadcast_mismatch"), HasSubstr("\"bad/0/sum\"")));
}

TEST(BlockFaults, IncludeUsingItselfAndGrowingTooLarge) {
    const auto nesting = [](std::string_view inner) {
        return modelOf(
            fmt::format(R"({}, "outer": {{"nodes": [{{"id": "x", "op": "input"}}, {{"id": "shift", "op": "input"}},
            {{"id": "use", "op": "block", "inputs": ["x", "shift"], "attrs": {{"name": "{}", "repeat": 100000}}}},
            {{"id": "y", "op": "output", "inputs": ["use"]}}]}})",
                        scaling, inner),
            R"(
            {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}},
            {"id": "use", "op": "block", "inputs": ["x", "x"], "attrs": {"name": "outer", "repeat": 100000}})");
    };
    EXPECT_THAT(faultOf(nesting("outer")), testing::StartsWith("cycle"));
    EXPECT_THAT(faultOf(nesting("scaling")), testing::StartsWith("too_large"));
}

TEST(BlockFaults, AreFixedInsideTheBlock) {
    Graph graph = modelOf(R"("act": {"nodes": [{"id": "x", "op": "input"},
        {"id": "relu", "op": "activaton", "inputs": ["x"], "attrs": {"mode": "relu"}}, {"id": "y", "op": "output", "inputs": ["relu"]}]})",
                          R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}},
        {"id": "use", "op": "block", "inputs": ["x"], "attrs": {"name": "act"}}, {"id": "y", "op": "output", "inputs": ["use"]})");
    Inference inference(graph);
    EXPECT_EQ(applyFirstFixes(graph, inference).at(0).node, "use/relu");
    EXPECT_EQ(faultOf(graph), "");
}

TEST(Loops, OfAKnownCountMayChangeARank) {
    const Graph graph = modelOf(R"("lifting": {"nodes": [{"id": "i", "op": "input"}, {"id": "going", "op": "input"},
        {"id": "x", "op": "input"}, {"id": "lifted", "op": "unsqueeze", "inputs": ["x"], "attrs": {"axes": [0]}},
        {"id": "on", "op": "output", "inputs": ["going"]}, {"id": "y", "op": "output", "inputs": ["lifted"]}]})",
                                R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [3]}},
        {"id": "count", "op": "constant", "attrs": {"dtype": "int64", "shape": [], "values": [2]}},
        {"id": "y", "op": "loop", "inputs": ["count", null, "x"], "attrs": {"body": "lifting"}})");
    EXPECT_EQ(toString(Inference(graph).outputs(graph.slotOf("y")).at(0)), "float32 1×1×3");
}

TEST(RelatedNames, GetTrialSizesThatAgree) {
    const Graph graph = test::graphOf(R"(
        {"id": "cache", "op": "input", "attrs": {"dtype": "float32", "shape": [1, "past"]}},
        {"id": "new", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 1]}},
        {"id": "mask", "op": "input", "attrs": {"dtype": "float32", "shape": [1, "total"]}},
        {"id": "all", "op": "concat", "inputs": ["cache", "new"], "attrs": {"axis": 1}},
        {"id": "masked", "op": "eltwise", "inputs": ["all", "mask"], "attrs": {"mode": "prod"}})");
    EXPECT_EQ(chooseTrialSizes(graph, Inference(graph), {{"past", 7}}), (TrialSizes{{"past", 7}, {"total", 8}}));
    EXPECT_EQ(chooseTrialSizes(graph, Inference(graph), {{"total", 7}}), (TrialSizes{{"past", 6}, {"total", 7}}));
}

TEST(RelatedNames, KeepTheirUsualSizesWhereThoseAgree) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, "length", 1]}},
        {"id": "half", "op": "pool", "inputs": ["x"], "attrs": {"mode": "max", "kernel": [2], "strides": [2], "padding": "same"}},
        {"id": "whole", "op": "tile", "inputs": ["half"], "attrs": {"repeats": [1, 2, 1]}},
        {"id": "skip", "op": "concat", "inputs": ["x", "whole"], "attrs": {"axis": 2}})");
    ASSERT_EQ(faultOf(graph), "");
    EXPECT_EQ(chooseTrialSizes(graph, Inference(graph), {}), (TrialSizes{{"length", 64}}));
}

}  // namespace
}  // namespace sw
