#include "core/formats/formats.h"

#include <gmock/gmock.h>

#include "core/formats/graph/graph_file.h"
#include "core/infer/inference.h"
#include "core/io/files.h"
#include "core/io/npy.h"
#include "tests/support/graphs.h"
#include "tests/support/scratch.h"

namespace sw {
namespace {

Graph holding(const Tensor& weights) {
    Graph graph;
    graph.apply(Patch().put({.id = "layer/w",
                             .op = "constant",
                             .attrs = {{"dtype", toString(weights.dtype())}, {"shape", weights.dims()}},
                             .attachment = std::make_shared<const Attachment>(Attachment{weights})}));
    return graph;
}

Tensor weightsIn(const std::filesystem::path& path) {
    return openGraph(path).nodes()[0]->attachment->tensor.value();
}

TEST(Formats, AFileIsKnownByItsContent) {
    const test::Scratch scratch;
    saveGraph(holding(Tensor::filled(DType::Int8, {2}, 1)), scratch / "model.onnx");
    std::filesystem::rename(scratch / "model.onnx", scratch / "model.json");
    EXPECT_EQ(openGraph(scratch / "model.json").nodes().at(0)->id, "layer/w");
    writeFile(scratch / "best.json", std::string("PK\3\4") + std::string(26, '\1') + "archive/data.pkl");
    EXPECT_THAT([&] { openGraph(scratch / "best.json"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("a PyTorch checkpoint")));
}

TEST(SideFiles, AreWrittenOnceAndNeverGetOtherContent) {
    const test::Scratch scratch;
    const Tensor first = Tensor::filled(DType::Int8, {3, 40}, 1);
    const Tensor second = Tensor::filled(DType::Int8, {3, 40}, 2);
    saveGraph(holding(first), scratch / "net.json");
    const std::string text = readFile(scratch / "net.json");
    const std::filesystem::path file = scratch / openGraph(scratch / "net.json").nodes()[0]->attrs["file"].text();
    EXPECT_EQ(file.parent_path(), scratch / "net.weights");
    const auto written = last_write_time(file) - std::chrono::hours(1);
    last_write_time(file, written);

    saveGraph(openGraph(scratch / "net.json"), scratch / "net.json");
    EXPECT_EQ(readFile(scratch / "net.json"), text);
    copy_file(scratch / "net.json", scratch / "copy.json");
    saveGraph(holding(second), scratch / "net.json");
    EXPECT_EQ(last_write_time(file), written);
    EXPECT_TRUE(weightsIn(scratch / "copy.json") == first);
    EXPECT_TRUE(weightsIn(scratch / "net.json") == second);

    const Graph open = openGraph(scratch / "copy.json");
    writeNpy(file, second);
    saveGraph(open, scratch / "net.json");
    EXPECT_TRUE(weightsIn(scratch / "net.json") == first);
}

TEST(SideFiles, TakeLongListsAndLeaveTheUsersOwnFiles) {
    const test::Scratch scratch;
    Graph graph;
    graph.apply(Patch().put({.id = "long",
                             .op = "constant",
                             .attrs = {{"dtype", "int32"}, {"shape", Dims{2000}}, {"values", Dims(2000, 7)}}}));
    Node own{.id = "own", .op = "constant", .attrs = {{"dtype", "int32"}, {"shape", Dims{1}}, {"file", "own.npy"}}};
    writeNpy(scratch / "own.npy", Tensor::filled(DType::Int32, {1}, 1));
    attachFile(own, scratch.path());
    graph.apply(Patch().put(own));
    saveGraph(graph, scratch / "net.json");
    EXPECT_LT(file_size(scratch / "net.json"), 400);
    EXPECT_TRUE(weightsIn(scratch / "net.json") == Tensor::filled(DType::Int32, {2000}, 7));
    EXPECT_EQ(openGraph(scratch / "net.json").find("own")->attrs["file"], Value("own.npy"));
}

const char* const chainToCut = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n", 4]}},
    {"id": "halves", "op": "split", "inputs": ["x"], "attrs": {"axis": 1, "parts": 2}},
    {"id": "b", "op": "constant", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 2]}},
    {"id": "biased", "op": "bias_add", "inputs": [["halves", 1], "b"]},
    {"id": "sum", "op": "eltwise", "inputs": ["biased", "halves"], "attrs": {"mode": "sum"}},
    {"id": "last", "op": "eltwise", "inputs": ["sum", "biased"], "attrs": {"mode": "prod"}},
    {"id": "y", "op": "output", "inputs": ["last"]})";

std::vector<std::string> typedOutline(const Graph& graph) {
    const Inference inference(graph);
    std::vector<std::string> lines;
    for (Slot slot : graph.nodeSlots()) {
        lines.push_back(fmt::format("{} {} {}", graph.idOf(slot), graph.node(slot)->op,
                                    toString(inference.outputs(slot).at(0).shape)));
    }
    return lines;
}

TEST(Selection, HasInputsAndOutputsWhereWiresWereCut) {
    const Graph graph = test::graphOf(chainToCut);
    EXPECT_THAT(
        typedOutline(extractSelection(graph, {"biased", "sum"})),
        testing::UnorderedElementsAre("halves input n×2", "halves:1 input n×2", "b constant 2", "biased bias_add n×2",
                                      "sum eltwise n×2", "biased_out output n×2", "sum_out output n×2"));
    EXPECT_THAT(typedOutline(extractSelection(graph, {"last"})),
                testing::UnorderedElementsAre("sum input n×2", "biased input n×2", "last eltwise n×2", "y output n×2"));
}

TEST(Selection, NeedsTheTypesOfWiresThatEnter) {
    Graph graph = test::graphOf(chainToCut);
    graph.apply(Patch().remove("x"));
    EXPECT_THAT([&] { extractSelection(graph, {"biased"}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("\"halves\"")));
}

}  // namespace
}  // namespace sw
