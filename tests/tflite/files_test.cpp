#include "core/io/files.h"
#include "compute/edit/names.h"
#include "core/formats/tflite/model.h"
#include "core/rewrite/diff.h"
#include "tests/compute/edit/surgery_test.h"
#include "tests/tflite/recorded.h"

namespace sw::test {
namespace {

using TfliteFiles = WithRecordedModels;
using testing::ElementsAre;

/// What TFLite sees of it, but for its weights and the order of its tensors.
std::vector<std::string> contentsOf(const tflite::Model& model) {
    std::vector<std::string> lines{model.description, toJson(model.metadata),
                                   model.hasWeightsOutside ? "outside" : "inside"};
    for (const tflite::Signature& signature : model.signatures)
        for (const auto* side : {&signature.inputs, &signature.outputs})
            for (const auto& [alias, tensor] : *side)
                lines.push_back(fmt::format("{} {} {}", signature.key, alias,
                                            model.subgraphs[signature.subgraph].tensors[tensor].name));
    for (const tflite::Subgraph& subgraph : model.subgraphs) {
        for (const tflite::Operation& operation : subgraph.operations) {
            if (operation.type == "DEQUANTIZE" || operation.type == "DENSIFY") continue;
            lines.push_back(fmt::format("{}: {} {}", subgraph.name, operation.type,
                                        operation.customOptions.value_or(Tensor()).count()));
            for (const int output : operation.outputs) {
                const tflite::TensorEntry& tensor = subgraph.tensors[output];
                lines.push_back(fmt::format("{} {} {} {}", tensor.name, tensor.type,
                                            tensor.scales.steps.empty() ? 0 : tensor.scales.steps[0],
                                            tensor.signature.empty() ? toString(tensor.shape) : "free"));
            }
        }
    }
    return lines;
}

std::vector<std::string> builtinsIn(const std::filesystem::path& path) {
    const tflite::Model model = tflite::readModel(path);
    std::vector<std::string> types;
    for (const tflite::Operation& operation : model.subgraphs[0].operations) types.push_back(operation.type);
    return types;
}

TEST_F(TfliteFiles, AreWrittenBackWithTheSameOperatorsNamesAndSignatures) {
    for (const auto& [name, model] : recordedModels()) {
        const Graph back = through("back.tflite", through("graph.json", opened(name)));
        EXPECT_EQ(contentsOf(tflite::readModel(scratch / "back.tflite")), contentsOf(tflite::readModel(fileOf(name))))
            << name;
        EXPECT_TRUE(diffModels(opened(name), back, {}).isEmpty()) << name;
    }
}

TEST_F(TfliteFiles, LookAsTheirAuthorsBuiltThem) {
    EXPECT_THAT(operatorsOf(opened("network_int8")),
                ElementsAre("conv", "conv", "conv", "eltwise sum", "reduce mean", "dense"));
    EXPECT_THAT(operatorsOf(opened("custom")), ElementsAre("eltwise sum", "opaque", "activation relu"));
    EXPECT_EQ(opened("free_sizes_float").find("a")->attrs["shape"], Value(Value::List{"batch", 4, 4, 2}));
    const Graph twoWays = opened("signatures_float");
    EXPECT_EQ(twoWays.idOf(surgery::findPort(twoWays, Role::Input, "features")), "encode_features:0");
}

TEST_F(TfliteFiles, AChannelsFirstGraphGetsTransposesOnlyAtItsEnds) {
    const Graph graph = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 3, 6, 7]}
        stem = conv x {"layout": "NCHW", "filters": 4, "kernel": [3, 3], "padding": "same"}
        norm = normalize stem {"layout": "NCHW", "mode": "batch", "learned": true}
        act = activation norm {"mode": "relu"}
        small = pool act {"layout": "NCHW", "mode": "max", "kernel": [2, 2]}
        y = output small)");
    const Tensor x = noiseOf({1, 3, 6, 7});
    EXPECT_TRUE(isClose(resultOf(through("made.tflite", graph), {{"x", x}}), resultOf(graph, {{"x", x}})));
    EXPECT_THAT(builtinsIn(scratch / "made.tflite"), ElementsAre("TRANSPOSE", "CONV_2D", "MAX_POOL_2D", "TRANSPOSE"));
}

TEST_F(TfliteFiles, FactorsAndASlopeBecomeOperatorsOfTheirOwn) {
    const Graph graph = modelOf(R"(
        x = input {"dtype": "float32", "shape": [2]}
        mix = eltwise x x {"mode": "sub", "input_factors": [3, 1], "output_factor": 4, "activation": "relu", "negative_slope": 0.25}
        y = output mix)");
    const Tensor x = Tensor::of(DType::Float32, {2}, {1, -2});
    EXPECT_EQ(resultOf(through("mix.tflite", graph), {{"x", x}}), Tensor::of(DType::Float32, {2}, {8, -4}));
}

TEST_F(TfliteFiles, WhatTfliteCannotSayIsRefusedByNode) {
    const Graph graph = modelOf(R"(x = input {"dtype": "float32", "shape": [2, 2]}
                                   area = determinant x
                                   y = output area)");
    EXPECT_THAT([&] { saveGraph(graph, scratch / "no.tflite"); }, refusesWith(R"(node "area")"));
    EXPECT_FALSE(exists(scratch / "no.tflite"));
}

TEST_F(TfliteFiles, OneThatIsCutOffOrDamagedGetsAnError) {
    for (const char* name : {"conv_int8", "while_float", "outside_float"}) {
        const std::string& whole = recordedModels().at(name).bytes;
        for (size_t length = 8; length + 64 < whole.size(); length += 13) {
            writeFile(scratch / "cut.tflite", whole.substr(0, length));
            EXPECT_THAT([&] { loadWeights(openGraph(scratch / "cut.tflite")); }, refusesWith("cut.tflite"))
                << name << length;
        }
    }
    std::string damaged = recordedModels().at("conv_int8").bytes;
    damaged[3] = '\x70';  // The root table now lies far outside the file.
    writeFile(scratch / "damaged.tflite", damaged);
    EXPECT_THAT([&] { openGraph(scratch / "damaged.tflite"); }, refusesWith("damaged"));
}

}  // namespace
}  // namespace sw::test
