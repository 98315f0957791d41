#include <gmock/gmock.h>

#include "compute/session/session.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/infer/inference.h"
#include "core/io/files.h"
#include "core/io/json.h"
#include "tests/support/graphs.h"
#include "tests/support/scratch.h"

// The files in tests/fixtures were saved by a release, and are never changed: every later one must open them whole.
namespace sw {
namespace {

Graph openedWhole(const std::string& name) {
    const std::filesystem::path path = test::sourcePath("tests/fixtures") / name;
    Graph graph = openGraph(path);
    // Opening adds only this, which ties the names in an opaque node's outputs to its inputs.
    Graph asSaved = graph;
    for (const NodePtr& node : graph.nodes())
        if (node->op == "opaque") asSaved.apply(setAttribute(asSaved, node->id, "inputs", {}));
    EXPECT_EQ(parseJson(formatGraph(asSaved)), parseJson(readFile(path)));
    return graph;
}

TEST(FormatVersion1, EveryOperatorKeepsItsMeaning) {
    const Graph graph = openedWhole("version_1.json");
    const Inference inference(graph);
    Request request{.observed = {{"second half"}, {"reversed"}}, .sampleMissing = true};
    for (const Slot slot : graph.nodeSlots()) {
        const std::string& id = graph.idOf(slot);
        EXPECT_EQ(hasErrors(inference.problems(slot)), id == "unknown") << id;
        if (id != "unknown" && id != "strange") request.observed.push_back({id});
    }
    const Results results = Session(BackendKind::Cpu).run(graph, request);
    EXPECT_THAT(results.failures, testing::IsEmpty());
    EXPECT_EQ(results.tensors[0], Tensor::of(DType::Float32, {2}, {32, 43}));
    EXPECT_EQ(results.tensors[1], Tensor::of(DType::Float32, {4}, {3, 2, 1, 0}));
}

TEST(FormatVersion1, OpaqueNodesThatAreKnownByNowRun) {
    const Graph graph = openGraph(test::sourcePath("tests/fixtures/version_1_opaque.json"));
    EXPECT_EQ(graph.nodes().size(), 11);
    const Results results = Session(BackendKind::Cpu)
                                .run(graph, {{{"y"}, {"z"}},
                                             {{"x", Tensor::of(DType::Float32, {4}, {1, -5, 3, -2})},
                                              {"flag", Tensor::filled(DType::Bool, {}, true)}}});
    // The two highest of -2x, and x + 0.1.
    EXPECT_EQ(results.tensors[0], Tensor::of(DType::Float32, {2}, {10, 4}));
    EXPECT_EQ(results.tensors[1], Tensor::of(DType::Float64, {4}, {1 + 0.1, -5 + 0.1, 3 + 0.1, -2 + 0.1}));
}

TEST(FormatVersion1, AnImportedModelKeepsItsWeightsAndStillExports) {
    const Graph graph = openedWhole("version_1_imported.json");
    const Request request{{{"y"}}, {{"x", Tensor::filled(DType::Float32, {1, 1100}, 3)}}};
    EXPECT_EQ(Session(BackendKind::Cpu).run(graph, request).tensors[0]->at(1099).real(), 2 * 3 + 1099);
    const test::Scratch scratch;
    saveGraph(graph, scratch / "model.onnx");
    const std::string model = readFile(scratch / "model.onnx");
    for (const char* kept : {"Dropout", "Lookup", "Doubles.", "purpose"}) EXPECT_THAT(model, testing::HasSubstr(kept));
    EXPECT_GT(model.size(), 1100 * 4 + 300 * 8);
}

}  // namespace
}  // namespace sw
