#include "core/formats/graph/graph_file.h"
#include "core/formats/weights_file.h"
#include "core/graph/edits.h"
#include "core/infer/costs.h"
#include "core/infer/fixes.h"
#include "core/io/named_arrays.h"
#include "core/io/safetensors.h"
#include "core/tensor/statistics.h"
#include "tests/onnx/support.h"
#include "tests/support/graphs.h"

// Layers that own their weights, in runs and through each format. The values in tests/pytorch are PyTorch's.
namespace sw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Layers : public ThroughFiles {
protected:
    static Graph seeded() { return openGraph(sourcePath("tests/pytorch/layers.json")); }

    static Graph trained() {
        Graph graph = seeded();
        graph.apply(loadTrainedWeights(graph, "trained.safetensors", sourcePath("tests/pytorch")).patch);
        return graph;
    }

    static void expectAsInPyTorch(Session& session, const Graph& graph) {
        NamedTensors outputs = readNamedArrays(sourcePath("tests/pytorch/values.safetensors"));
        NamedTensors inputs;
        for (const char* name : {"image", "tokens"}) inputs.insert(outputs.extract(name));
        ASSERT_EQ(outputs.size(), 4);
        expectResults(session, graph, inputs, outputs, 1e-3, 1e-4);
    }

    std::string python(const Graph& graph) {
        saveGraph(graph, scratch / "net.py");
        return readFile(scratch / "net.py");
    }

    static std::vector<Problem> problemsOf(const Graph& graph, const std::string& id) {
        return Inference(graph).problems(graph.slotOf(id));
    }
};

TEST_F(Layers, TrainedOnesGiveWhatPyTorchDoesOnEveryBackendAndAsOnnx) {
    for (const BackendKind kind : {BackendKind::Reference, BackendKind::Cpu, BackendKind::Vulkan}) {
        Session session(kind);
        expectAsInPyTorch(session, trained());
    }
    expectAsInPyTorch(reference, imported(exported(trained())));
}

TEST_F(Layers, TheExportedWeightsHaveTheNamesAndShapesOfTheModule) {
    python(seeded());
    std::map<std::string, Dims> ours;
    std::map<std::string, Dims> theirs;
    int64_t count = 0;
    for (const auto& [name, tensor] : readSafetensors(scratch / "net.safetensors")) ours[name] = tensor.dims();
    for (const auto& [name, tensor] : readSafetensors(sourcePath("tests/pytorch/trained.safetensors"))) {
        theirs[name] = tensor.dims();
        count += isFloat(tensor.dtype()) ? tensor.count() : 0;
    }
    EXPECT_EQ(ours, theirs);
    const Graph graph = seeded();
    EXPECT_EQ(totalCost(graph, Inference(graph)).parameters, count);
}

TEST_F(Layers, WeightsThatDoNotFitAreNamedAndNeverBecomeNoiseUnasked) {
    Graph graph = trained();
    graph.apply(setAttribute(graph, "head", "units", 4));
    const Problem problem = problemsOf(graph, "head").at(0);
    EXPECT_EQ(problem.code, Code::WeightsMismatch);
    EXPECT_THAT(problem.complaint,
                HasSubstr(R"(needs 4×36 floats for "head.weight", but "trained.safetensors" holds float32 3×36)"));
    Inference inference(graph);
    EXPECT_TRUE(applyFirstFixes(graph, inference).empty());
    graph.apply(fixesFor(graph, inference, graph.slotOf("head"), problem).at(0).patch);
    EXPECT_EQ(problemsOf(graph, "head").at(0).severity, Severity::Warning);

    // The file is not beside the copy.
    EXPECT_THAT(problemsOf(throughJson(trained()), "embedding").at(0).complaint,
                HasSubstr("cannot read its trained weights"));
}

TEST_F(Layers, AnExportOverwritesItsOwnWeightsAndNeverTrainedOnes) {
    python(seeded());
    python(seeded());
    EXPECT_THAT(loadTrainedWeights(seeded(), "net.safetensors", scratch.path()).notes.at(0), HasSubstr("seeded"));
    python(trained());
    EXPECT_TRUE(loadTrainedWeights(seeded(), "net.safetensors", scratch.path()).notes.empty());
    const std::filesystem::path saved = sourcePath("tests/pytorch/trained.safetensors");
    std::filesystem::copy(saved, scratch / "net.safetensors", std::filesystem::copy_options::overwrite_existing);
    EXPECT_THAT([&] { python(seeded()); }, testing::ThrowsMessage<Error>(HasSubstr("overwrite the trained weights")));
    EXPECT_EQ(readFile(scratch / "net.safetensors"), readFile(saved));
}

TEST_F(Layers, WeightsThatAWrapperSavedAreReadWithoutItsName) {
    NamedTensors wrapped;
    for (const auto& [name, tensor] : readSafetensors(sourcePath("tests/pytorch/trained.safetensors")))
        wrapped["module._orig_mod." + name] = tensor;
    StagedFiles files;
    stageSafetensors(files, scratch / "wrapped.safetensors", wrapped);
    files.commit();
    Graph graph = seeded();
    const LoadedWeights loaded = loadTrainedWeights(graph, "wrapped.safetensors", scratch.path());
    EXPECT_THAT(loaded.notes, testing::ElementsAre(HasSubstr(R"(without the "module._orig_mod.")")));
    graph.apply(loaded.patch);
    expectAsInPyTorch(reference, graph);
}

TEST_F(Layers, TheExportTellsWhatTheModuleCannotFollow) {
    const auto notesFor = [&](std::string_view inner) {
        return saveGraph(parseGraph(fmt::format(R"({{"shapewire": 1, "params": {{"depth": 2}},
            "blocks": {{"unit": {{"nodes": [{{"id": "x", "op": "input"}}, {}, {{"id": "y", "op": "output", "inputs": ["a"]}}]}}}},
            "nodes": [{{"id": "x", "op": "input", "attrs": {{"dtype": "float32", "shape": [1, 8, 8, 4]}}}},
                {{"id": "stage", "op": "block", "inputs": ["x"], "attrs": {{"name": "unit", "repeat": "depth"}}}},
                {{"id": "flat", "op": "flatten", "inputs": ["stage"]}},
                {{"id": "head", "op": "dense", "inputs": ["flat"], "attrs": {{"units": 4}}}},
                {{"id": "y", "op": "output", "inputs": ["head"]}}]}})",
                                                inner),
                                    {}),
                         scratch / "net.py");
    };
    EXPECT_THAT(
        notesFor(
            R"({"id": "a", "op": "conv", "inputs": ["x"], "attrs": {"filters": 4, "kernel": [3, 3], "padding": "same"}})"),
        testing::IsEmpty());
    EXPECT_THAT(notesFor(R"({"id": "a", "op": "conv", "inputs": ["x"], "attrs": {"filters": 4, "kernel": [3, 3]}})"),
                testing::ElementsAre(HasSubstr(R"("depth" only at its present value)")));
    EXPECT_THAT(
        notesFor(R"({"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [4, 4], "fill": "noise"}},
                            {"id": "a", "op": "dense", "inputs": ["x", "w"]})"),
        testing::ElementsAre(HasSubstr(R"(its own copy of the wired weights of "a")")));
}

TEST_F(Layers, SeededOnesKeepTheSignalAliveAtAnyWidth) {
    for (const int width : {8, 128}) {
        Graph graph =
            graphOf(R"({"id": "0", "op": "input", "attrs": {"dtype": "float32", "shape": [16, 64], "fill": "noise"}})");
        for (int k = 1; k <= 8; ++k)
            graph.apply(Patch().put(
                {std::to_string(k), "dense", {{std::to_string(k - 1)}}, {{"units", width}, {"activation", "relu"}}}));
        const double largest = statisticsOf(*reference.run(graph, {{{"8"}}}).tensors.at(0)).maximum;
        EXPECT_TRUE(largest > 0.1 && largest < 20) << largest;
    }
}

TEST_F(Layers, OneFixMakesALayerOwnTheWeightsThatNoLongerFit) {
    Graph graph = openGraph(sourcePath("resources/examples/convolutional_network.json"));
    graph.apply(setAttribute(graph, "weights_1", "shape", Dims{12, 3, 3, 3}));
    graph.apply(setAttribute(graph, "bias_1", "shape", Dims{12}));
    Inference inference(graph);
    EXPECT_EQ(applyFirstFixes(graph, inference).size(), 1);
    EXPECT_EQ(inference.errorCount(), 0);
    EXPECT_EQ(graph.find("conv_2")->attrs["filters"], 16);
    EXPECT_EQ(graph.find("weights_2"), nullptr);
}

TEST_F(Layers, AnNhwcNetworkHasOneTransposeAtEachEndAndComesBackAsItWas) {
    for (const auto& [name, transposes] : {std::pair{"resnet", 1}, {"unet", 2}, {"convolutional_network", 1}}) {
        const ::onnx::ModelProto model =
            exported(openGraph(sourcePath("resources/examples") / (name + std::string(".json"))));
        EXPECT_EQ(std::ranges::count(operatorsOf(model), "Transpose"), transposes) << name;
        for (const NodePtr& node : imported(model).nodes())
            EXPECT_TRUE(node->op != "transpose" && node->attrs["layout"] != "NCHW") << node->id;
    }
}

TEST_F(Layers, TheModuleHasAClassForEachBlockAndItsParamsAsArguments) {
    const std::string text = python(openGraph(sourcePath("resources/examples/resnet.json")));
    for (const char* line : {"class Residual(nn.Module):", "def __init__(self, width=16, depth=2, classes=10):",
                             "self.stem = nn.Conv2d(3, width, 3, padding=1)",
                             "self.head = nn.Linear(2 * width, classes)", "nn.BatchNorm2d(in_channels)"})
        EXPECT_THAT(text, HasSubstr(line));
    EXPECT_EQ(text.find("permute"), text.rfind("permute"));
}

TEST_F(Layers, NoTextOfTheUsersBecomesCode) {
    const std::string text = python(parseGraph(R"json({"shapewire": 1, "params": {"lambda": 2},
        "blocks": {"\"\"\"; evil(": {"nodes": [{"id": "import", "op": "input"},
            {"id": "a\nevil()", "op": "dense", "inputs": ["import"], "attrs": {"units": 2}}, {"id": "y", "op": "output", "inputs": ["a\nevil()"]}]}},
        "nodes": [{"id": "self", "op": "input", "attrs": {"dtype": "float32", "shape": ["n); evil(", "lambda"]}},
            {"id": "forward", "op": "block", "inputs": ["self"], "attrs": {"name": "\"\"\"; evil("}},
            {"id": "y", "op": "output", "inputs": ["forward"]}]})json",
                                               {}));
    for (const char* piece : {" evil(", "\nevil(", "self.forward ", "(self, self)", ", import", " lambda"})
        EXPECT_THAT(text, Not(HasSubstr(piece)));
}

TEST_F(Layers, AnOperatorWithoutAFormIsRefusedByNameAndNothingIsWritten) {
    const Graph graph = graphOf(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [4]}},
                                   {"id": "distinct", "op": "unique", "inputs": ["x"]}, {"id": "y", "op": "output", "inputs": ["distinct"]})");
    EXPECT_THAT([&] { python(graph); },
                testing::ThrowsMessage<Error>(HasSubstr(R"(unique "distinct" has no PyTorch form)")));
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(Layers, WiredWeightsComeBackInTheirOwnLayout) {
    Graph graph =
        graphOf(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 2], "values": [1, 10]}},
                             {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [2, 3], "fill": "zeros"}},
                             {"id": "head", "op": "matmul", "inputs": ["x", "w"]}, {"id": "y", "op": "output", "inputs": ["head"]})");
    const auto load = [&](const char* name, const Dims& dims) {
        StagedFiles files;
        stageSafetensors(files, scratch / "tuned.safetensors",
                         {{name, Tensor::of(DType::Float32, dims, {1, 2, 3, 4, 5, 6})}});
        files.commit();
        graph.apply(loadTrainedWeights(graph, "tuned.safetensors", scratch.path()).patch);
    };
    EXPECT_THAT([&] { load("head.weight", {2, 3}); }, testing::ThrowsMessage<Error>(HasSubstr("head.weight")));
    EXPECT_THAT([&] { load("other.weight", {3, 2}); }, testing::ThrowsMessage<Error>(HasSubstr("is missing")));
    load("head.weight", {3, 2});
    expectResults(reference, graph, {}, {{"y", Tensor::of(DType::Float32, {1, 3}, {21, 43, 65})}});
}

}  // namespace
}  // namespace sw::test
