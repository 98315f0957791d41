#include "compute/session/expected_values.h"
#include "core/graph/edits.h"
#include "core/infer/costs.h"
#include "tests/compute/edit/surgery_test.h"
#include "tests/tflite/recorded.h"

namespace sw::test {
namespace {

using TfliteResults = WithRecordedModels;

class TfliteOnEachBackend : public WithRecordedModels, public testing::WithParamInterface<BackendKind> {};

TEST_P(TfliteOnEachBackend, GivesWhatItsReferenceKernelsGave) {
    Session session(GetParam());
    for (const auto& [name, model] : recordedModels())
        if (!model.outputs.empty()) expectRecordedResults(session, opened(name), name);
}

INSTANTIATE_TEST_SUITE_P(, TfliteOnEachBackend,
                         testing::Values(BackendKind::Reference, BackendKind::Cpu, BackendKind::Vulkan),
                         [](const auto& each) { return std::string(toString(each.param)); });

TEST_F(TfliteResults, StayThroughAGraphFileAndBack) {
    for (const auto& [name, model] : recordedModels())
        if (!model.outputs.empty())
            expectRecordedResults(cpu, through("back.tflite", through("graph.json", opened(name))), name);
}

TEST_F(TfliteResults, AreAFewStepsAwayInOnnx) {
    for (const auto& [name, model] : recordedModels())
        if (!model.outputs.empty()) expectRecordedResults(cpu, throughOnnx(opened(name)), name, 3);
}

TEST_F(TfliteResults, StayWhenTheModelIsSimplified) {
    for (const auto& [name, model] : recordedModels()) {
        if (model.outputs.empty()) continue;
        const Graph graph = opened(name);
        expectRecordedResults(cpu, through("simple.tflite", applied(graph, surgery::simplify(graph, true))), name);
    }
}

TEST_F(TfliteResults, ThePeakOfActivationsIsThatOfTheWidestOperator) {
    // The sum reads two tensors of 4 × 4 × 128, and gives a third.
    for (const auto& [name, width] : {std::pair{"network_int8", 1}, {"network_float", 4}}) {
        const Graph graph = opened(name);
        EXPECT_EQ(peakActivationBytes(graph, Inference(graph), [](const Node&) { return true; }),
                  3 * 4 * 4 * 128 * width);
    }
}

std::vector<std::string> comparedOperators(const Compared& compared) {
    std::vector<std::string> operators;
    for (const ValueError& row : compared.comparison.rows)
        if (const Node& node = *compared.graph.find(row.value.node); node.op == "conv" || node.op == "dense")
            operators.push_back(node.op);
    return operators;
}

TEST_F(TfliteResults, AQuantizedModelIsComparedWithItsTwinInAnotherLayout) {
    const Graph quantized = opened("network_int8");
    saveGraph(throughOnnx(opened("network_float")), scratch / "twin.json");
    for (const auto& twin : {fileOf("network_float"), scratch / "twin.json"}) {
        const Compared compared =
            compareAgainst(cpu, quantized, {.feeds = recordedModels().at("network_int8").inputs}, twin);
        EXPECT_EQ(compared.twins, Twins::GraphIsQuantized);
        EXPECT_THAT(comparedOperators(compared), testing::ElementsAre("conv", "conv", "conv", "dense"));
        for (const ValueError& row : compared.comparison.rows) EXPECT_GT(row.cosine, 0.9) << row.value.node;
    }
}

TEST_F(TfliteResults, AFaultyLayerIsFoundAcrossNamesAndLayouts) {
    const auto network = [](char prefix, const char* shape, const char* layout, int seed) {
        return modelOf(fmt::format(R"(
            {0}x = input {{"dtype": "float32", "shape": {1}}}
            {0}v = constant {{"dtype": "float32", "shape": [4, 4, 3, 3], "fill": "noise"}}
            {0}w = constant {{"dtype": "float32", "shape": [4, 4, 3, 3], "fill": "noise", "seed": {3}}}
            {0}1 = conv {0}x {0}v {{"layout": "{2}", "padding": "same"}}
            {0}2 = conv {0}1 {0}w {{"layout": "{2}", "padding": "same"}}
            {0}3 = conv {0}2 {0}v {{"layout": "{2}", "padding": "same"}}
            {0}y = output {0}3)",
                                   prefix, shape, layout, seed));
    };
    saveGraph(network('b', "[1, 4, 5, 6]", "NCHW", 2), scratch / "other.json");
    const Compared compared =
        compareAgainst(cpu, network('a', "[1, 5, 6, 4]", "NHWC", 1), {.sampleMissing = true}, scratch / "other.json");
    EXPECT_EQ(compared.partners.at("a3"), "b3");
    for (const ValueError& row : compared.comparison.rows)
        EXPECT_EQ(row.own > 1e-3, row.value.node == "a2") << row.value.node;
}

}  // namespace
}  // namespace sw::test
