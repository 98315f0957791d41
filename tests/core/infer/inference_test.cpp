#include <gmock/gmock.h>

#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/infer/inference.h"
#include "tests/support/cases.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> messagesOf(const Graph& graph) {
    const Inference inference(graph);
    std::vector<std::string> messages;
    for (Slot slot : graph.nodeSlots()) {
        for (const Problem& problem : inference.problems(slot))
            messages.push_back(describe(*graph.node(slot), problem));
    }
    return messages;
}

void expectOnlyError(const test::GraphCase& each, const Inference& inference, const Fields& error) {
    EXPECT_GT(inference.errorCount(), 0);
    for (Slot slot : each.graph.nodeSlots()) {
        for (const Problem& problem : inference.problems(slot)) {
            if (problem.severity != Severity::Error) continue;
            EXPECT_EQ(toString(problem.code), error["code"].text());
            EXPECT_THAT(error["nodes"].list(), testing::Contains(Value(each.graph.idOf(slot))));
        }
    }
}

TEST(Inference, GivesEveryCaseItsShapesOrItsError) {
    for (const test::GraphCase& each : test::graphCases()) {
        SCOPED_TRACE(each.name);
        const Inference inference(each.graph);
        if (const Value* error = each.fields.find("error")) {
            expectOnlyError(each, inference, error->fields());
            continue;
        }
        ASSERT_EQ(inference.errorCount(), 0) << messagesOf(each.graph)[0];
        const auto shapeOf = [&](const std::string& id) {
            return toJson(toValue(inference.outputs(each.graph.slotOf(id))[0].shape));
        };
        for (const auto& [id, tensor] : each.outputs) {
            // A size that depends on values has a name of its own.
            Shape shape = inference.outputs(each.graph.slotOf(id)).at(0).shape;
            for (size_t axis = 0; each.fields["sized_by_values"] == true && axis < shape.size(); ++axis)
                if (!shape[axis].names().empty()) shape[axis] = tensor.dims().at(axis);
            EXPECT_EQ(toJson(toValue(shape)), toJson(tensor.dims()));
        }
        if (const Value* shapes = each.fields.find("shapes")) {
            for (const auto& [id, shape] : shapes->fields()) EXPECT_EQ(shapeOf(id), toJson(shape));
        }
    }
}

TEST(Inference, ABroadcastErrorAlignsTheShapesAndMarksTheAxis) {
    EXPECT_THAT(
        messagesOf(test::graphOf(R"(
        {"id": "photo", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 299, 299, 3]}},
        {"id": "größe 图", "op": "input", "attrs": {"dtype": "float32", "shape": [5, 3]}},
        {"id": "sum", "op": "eltwise", "inputs": ["photo", "größe 图"], "attrs": {"mode": "sum"}})")),
        ElementsAre("eltwise \"sum\" cannot broadcast its inputs\n"
                    "    photo      1 × 299 × 299 × 3\n"
                    "    größe 图               5 × 3\n"
                    "                           ^ axis 2: 299 against 5. Sizes must be equal, or one of them 1."));
}

TEST(Inference, ANodeAfterAFaultyOneReportsOnlyItsOwnFaults) {
    EXPECT_THAT(messagesOf(test::graphOf(R"(
        {"id": "a", "op": "poool"},
        {"id": "b", "op": "pool", "inputs": ["a"], "attrs": {"mode": "avg", "kernel": [2]}},
        {"id": "c", "op": "pool", "inputs": ["b"], "attrs": {"mode": "mean", "kernel": [2], "pad": "same"}},
        {"id": "d", "op": "output", "inputs": [["c", 1]]})")),
                ElementsAre(HasSubstr(R"(Did you mean "pool"?)"), HasSubstr(R"(Did you mean "padding"?)"),
                            HasSubstr(R"("avg", "max", "l2" or "lp")"), HasSubstr(R"(reads port 1 of "c")")));
}

TEST(Inference, NamedSizesPassThroughAShapeThatTheGraphComputes) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["batch", "length", 64]}},
        {"id": "sizes", "op": "shape_of", "inputs": ["x"]},
        {"id": "one", "op": "constant", "attrs": {"dtype": "int64", "shape": [], "values": [1]}},
        {"id": "length", "op": "gather", "inputs": ["sizes", "one"]},
        {"id": "twice", "op": "eltwise", "inputs": ["length", "length"], "attrs": {"mode": "sum"}},
        {"id": "vector", "op": "unsqueeze", "inputs": ["twice"], "attrs": {"axes": [0]}},
        {"id": "rest", "op": "constant", "attrs": {"dtype": "int64", "shape": [2], "values": [-1, 8]}},
        {"id": "shape", "op": "concat", "inputs": ["vector", "rest"], "attrs": {"axis": 0}},
        {"id": "y", "op": "reshape", "inputs": ["x", "shape"], "attrs": {"shape": "wired"}})");
    EXPECT_EQ(toString(Inference(graph).outputs(graph.slotOf("y")).at(0).shape), "2*length×4*batch×8");
}

TEST(Inference, AnEditIsFollowedOnlyAsFarAsFactsChange) {
    Graph graph = readGraphFile(test::sourcePath("resources/examples/edges.json"));
    Inference inference(graph);
    const auto revisits = [&](const Patch& patch) {
        return inference.update(graph, graph.apply(patch).changes).size();
    };
    EXPECT_EQ(revisits(Patch().place("blur", Position{1, 2})), 0);
    EXPECT_EQ(revisits(setAttribute(graph, "blur", "mode", "max")), 1);
    EXPECT_EQ(revisits(setAttribute(graph, "photo", "shape", Dims{1, 8, 8, 3})), 6);
}

Patch randomEdit(std::mt19937& random, const Graph& graph) {
    std::vector<std::string> ids;
    for (const NodePtr& node : graph.nodes()) ids.push_back(node->id);
    const auto anyId = [&] { return ids[random() % ids.size()]; };
    const std::string fresh = freshId(graph, "n");
    const std::string id = anyId();
    switch (ids.size() < 4 ? 0 : random() % 9) {
        case 0:
        case 1: return Patch().put(test::randomNode(random, fresh, ids));
        case 2: return Patch().put(test::randomNode(random, id, ids));
        case 3: return setInput(graph, id, static_cast<int>(random() % 2), {anyId(), random() % 8 == 0});
        case 4: return removeNodes(graph, {id});
        case 5: return Patch().remove(id);
        case 6: return renameNode(graph, id, fresh);
        case 7: return setAttribute(graph, id, "dtype", "int32");
        default: return Patch().place(id, Position{static_cast<double>(random() % 99), 0.5});
    }
}

void expectEqualToFull(const Graph& graph, const Inference& incremental) {
    const Inference full(graph);
    ASSERT_EQ(incremental.errorCount(), full.errorCount());
    ASSERT_EQ(incremental.topology().order.size(), graph.nodeCount());
    std::vector<bool> seen(graph.slotCount());
    for (Slot slot : incremental.topology().order) {
        for (const Source& source : graph.sources(slot))
            ASSERT_TRUE(!graph.node(source.slot) || seen[source.slot] || full.topology().onCycle[slot]);
        seen[slot] = true;
    }
    for (Slot slot : graph.nodeSlots()) {
        ASSERT_EQ(incremental.outputs(slot), full.outputs(slot)) << graph.idOf(slot);
        ASSERT_EQ(incremental.problems(slot), full.problems(slot)) << graph.idOf(slot);
    }
}

TEST(Inference, AfterRandomEditsEqualsAFullOneAndUndoRestoresTheFile) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        Graph graph = test::randomGraph(random, 25);
        const std::string original = formatGraph(graph);
        Inference inference(graph);
        std::vector<Patch> undo;
        const auto edit = [&](const Patch& patch) {
            const Applied applied = graph.apply(patch);
            inference.update(graph, applied.changes);
            expectEqualToFull(graph, inference);
            return applied.inverse;
        };
        while (undo.size() < 40) undo.push_back(edit(randomEdit(random, graph)));
        for (; !undo.empty(); undo.pop_back()) edit(undo.back());
        ASSERT_EQ(formatGraph(graph), original);
    }
}

}  // namespace
}  // namespace sw
