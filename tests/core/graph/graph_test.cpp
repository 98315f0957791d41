#include <gmock/gmock.h>

#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/graph/topology.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

Graph diamond() {
    return test::graphOf(R"({"id": "d", "op": "x", "inputs": ["b", "c"]}, {"id": "b", "op": "x", "inputs": ["a", "a"]},
                            {"id": "a", "op": "x"}, {"id": "c", "op": "x", "inputs": ["a", "ghost"]})");
}

TEST(Graph, RenamingCarriesWiresPositionAndPlaceInTheFile) {
    Graph graph = diamond();
    graph.apply(Patch().place("a", Position{3, 4}));
    graph.apply(renameNode(graph, "a", "root"));
    EXPECT_EQ(graph.find("a"), nullptr);
    EXPECT_EQ(graph.nodes()[2]->id, "root");
    EXPECT_EQ(graph.position(graph.slotOf("root")), (Position{3, 4}));
    EXPECT_THAT(graph.consumers(graph.slotOf("root")), testing::SizeIs(3));
}

TEST(Graph, RemovingUnwiresReadersAndItsInverseRestoresTheFile) {
    Graph graph = diamond();
    const std::string before = formatGraph(graph);
    const Applied applied = graph.apply(removeNodes(graph, {"b"}));
    EXPECT_EQ(graph.find("d")->inputs, (std::vector<Wire>{{}, {"c"}}));
    graph.apply(applied.inverse);
    EXPECT_EQ(formatGraph(graph), before);
}

TEST(Graph, AFreshIdAvoidsNodesAndLooseWires) {
    EXPECT_EQ(freshId(diamond(), "e"), "e");
    EXPECT_EQ(freshId(diamond(), "a"), "a_2");
    EXPECT_EQ(freshId(diamond(), "ghost"), "ghost_2");
}

TEST(Topology, MarksTheNodesOfACycleAndNoOthers) {
    Graph graph = diamond();
    graph.apply(setInput(graph, "a", 0, {"b"}));
    const Topology topology = topologyOf(graph);
    for (const char* id : {"a", "b"}) EXPECT_TRUE(topology.onCycle[graph.slotOf(id)]) << id;
    for (const char* id : {"c", "d"}) EXPECT_FALSE(topology.onCycle[graph.slotOf(id)]) << id;
    EXPECT_EQ(graph.idOf(topology.order.back()), "d");
}

TEST(Topology, DepthIsNoLimit) {
    constexpr int depth = 200000;
    Patch chain;
    for (int k = 0; k < depth; ++k) chain.put({std::to_string(k), "x", {{std::to_string(k + 1)}}});
    Graph graph;
    graph.apply(chain);
    EXPECT_EQ(graph.idOf(topologyOf(graph).order.front()), std::to_string(depth - 1));
}

}  // namespace
}  // namespace sw
